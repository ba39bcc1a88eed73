"""What works with LLDB's own commands works with the plugin's."""

import json
import re
from pathlib import Path

import lldb
from harness.case import DebuggerTest
from harness.config import config

ENVIRONMENTS = ["offline"]

WORD = "0x011d80010000836d"


class Prefixes(DebuggerTest):
    def test_a_prefix_of_one_flag_is_that_flag(self):
        whole = self.json(f"decode --word {WORD} --layout x86_64")
        for arguments in (
            f"decode --w {WORD} --lay x86_64 --js",
            f"decode --wo={WORD} --l=x --j",
            f"decode -w {WORD} -l x86 -j",
            f"dec —wor {WORD} —la X86_64 —jso",
        ):
            with self.subTest(arguments):
                self.assertEqual(json.loads(self.text(arguments)), whole)

    def test_a_whole_name_wins_over_a_longer_one(self):
        decoded = self.json("decode --word 0x000001a100008369 --layout arm64")
        self.assertEqual(decoded["layout"], "arm64")

    def test_an_ambiguous_prefix_lists_the_choices(self):
        self.error("leaks --f", "--f is ambiguous: it could be --fail or --force")
        self.error("decode --o 1", "--obfuscator or --output")
        self.error("owners 0x1000 -l 3", "--limit or --layout")
        self.error("trace start x --stop-at", "--stop-at-dealloc or --stop-at-count")
        self.error(f"decode --word {WORD} --layout a", "arm64 or arm64e")

    def test_force_must_be_typed_in_full(self):
        path = Path(config().scratch, "notes.txt")
        path.write_text("mine")
        for flag in ("--f", "-f", "--forc"):
            with self.subTest(flag):
                self.error(f"decode --word {WORD} --out {path} {flag}", "--force .* in full")
                self.assertEqual(path.read_text(), "mine")
        self.text(f"decode --word {WORD} --out {path} --force")
        self.assertIn("0x100008368", path.read_text())

    def test_two_dashes_end_the_flags(self):
        self.error("runtime -- --json", "unexpected argument '--json'")

    def test_subcommands(self):
        ambiguous = self.debugger.attempt("isa tr st").GetError()
        self.assertRegex(ambiguous, r"(?s)ambiguous.*start.*stop")
        self.error("tr sta x --max 0", "--max-events takes a number")


class Help(DebuggerTest):
    def flags_in(self, text):
        return set(re.findall(r"(?m)^  (--\S+)", text))

    def test_each_subcommand_has_its_own_syntax_and_flags(self):
        common = self.flags_in(self.command("help isa runtime"))
        own = set()
        for verb in ("start", "report", "stop", "clear"):
            with self.subTest(verb):
                text = self.command(f"help isa trace {verb}")
                self.assertNotIn("not a known command", text)
                syntax = re.search(rf"Syntax: isa trace {verb}.*", text)[0]
                self.assertLessEqual(
                    common | set(re.findall(r"--[-\w]+", syntax)), self.flags_in(text)
                )
                self.assertEqual("--events" in self.flags_in(text), verb == "report")
                self.assertEqual(self.text(f"trace {verb} --help"), text)
                own |= self.flags_in(text)
        self.assertEqual(self.flags_in(self.command("help isa trace")), own)

    def test_flags_before_a_subcommand(self):
        self.assertEqual(self.text("trace --help"), self.command("help isa trace"))
        self.error("trace --json start x", "no target")

    def test_an_error_points_to_the_subcommands_help(self):
        self.error("trace start x --bogus", "`help isa trace start`")

    def test_apropos(self):
        topics = {
            "leak": ["leaks", "trace start"],
            "retain": ["refcount", "cycles", "trace"],
            "cycle": ["cycles"],
            "crash": ["crash"],
            "swizzle": ["method"],
            "autorelease": ["pools"],
        }
        for word, commands in topics.items():
            with self.subTest(word):
                found = re.findall(r"(?m)^ +isa ([a-z ]*?) +--", self.command(f"apropos {word}"))
                self.assertLessEqual(set(commands), set(found))


class Typing(DebuggerTest):
    def complete(self, line):
        matches = lldb.SBStringList()
        self.debugger.sb.GetCommandInterpreter().HandleCompletion(line, len(line), 0, -1, matches)
        return list(matches)[1:]

    def test_completion(self):
        self.assertEqual(self.complete("isa own"), ["owners"])
        self.assertEqual(self.complete("isa trace st"), ["start", "stop"])
        self.assertEqual(self.complete("help isa trace r"), ["report"])

    def test_aliases(self):
        self.command("command alias word isa decode --json --word")
        self.assertEqual(json.loads(self.command(f"word {WORD}"))["isa"], WORD)
        self.command("command alias as_json isa decode --word %1 --json")
        self.assertEqual(json.loads(self.command(f"as_json {WORD}"))["isa"], WORD)
        self.command("command alias watch_counts isa trace start")
        self.assertIn("no target", self.debugger.attempt("watch_counts x").GetError())

    def type_then_enter(self, line):
        """All that the empty line says."""
        interpreter = self.debugger.sb.GetCommandInterpreter()
        for typed in (line, ""):
            result = lldb.SBCommandReturnObject()
            interpreter.HandleCommand(typed, result, True)
        return (result.GetOutput() or "") + (result.GetError() or "")

    def test_an_empty_line_repeats_a_question(self):
        question = f"decode --word {WORD}"
        self.assertEqual(self.type_then_enter(f"isa {question}"), self.text(question))
        self.assertIn("no trace", self.type_then_enter("isa trace report"))

    def test_an_empty_line_does_not_repeat_an_action(self):
        for line in ("isa trace start x", "isa snapshot x.heapsnapshot"):
            with self.subTest(line):
                self.assertIn("no auto repeat", self.type_then_enter(line).lower())
