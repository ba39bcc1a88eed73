"""Loading, help, mistakes on the command line, and targets that the plugin cannot serve."""

import json
import subprocess
import unittest
from pathlib import Path

from harness.case import DebuggerTest
from harness.config import HOST_LAYOUT, MACOS, config
from harness.programs import run

ENVIRONMENTS = ["offline"]

WORD = "0x011d80010000836d"
NEED_A_PROCESS = ("decode 0x1000", "decode person", "dump 0x1000", "runtime")


def batch(*commands):
    """Runs the commands in `lldb -b`, with the plugin loaded."""
    lines = [f'plugin load "{config().plugin}"', *commands]
    options = [word for line in lines for word in ("-o", line)]
    return subprocess.run(
        [config().lldb, "-b", "-x", "-Q", *options], capture_output=True, text=True, timeout=120
    )


class Library(unittest.TestCase):
    def test_exports_only_its_entry_point(self):
        flags = ["-gU"] if MACOS else ["--dynamic", "--defined-only"]
        names = [line.split()[-1] for line in run(["nm", *flags, config().plugin]).splitlines()]
        entry_point = "ZN4lldb16PluginInitializeENS_10SBDebuggerE"
        self.assertEqual([name.lstrip("_") for name in names], [entry_point])

    def test_links_no_lldb(self):
        lines = run([*(["otool", "-L"] if MACOS else ["readelf", "-d"]), config().plugin])
        needed = [line for line in lines.splitlines() if "NEEDED" in line or "version" in line]
        self.assertTrue(needed)
        self.assertNotRegex("\n".join(needed), "(?i)liblldb|LLDB.framework|libLLVM")

    def test_batch_mode_succeeds_on_an_answer(self):
        done = batch(f"isa decode --word {WORD} --json")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(json.loads(done.stdout[done.stdout.index("{") :])["isa"], WORD)

    def test_batch_mode_fails_on_an_error(self):
        done = batch("isa decode 0x1000")
        self.assertEqual(done.returncode, 1)
        self.assertEqual(len(done.stderr.splitlines()), 1)

    def test_a_second_load_is_harmless(self):
        done = batch(f'plugin load "{config().plugin}"', f"isa decode --word {WORD}")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("0x100008368", done.stdout)


class CommandLine(DebuggerTest):
    def test_help_lists_the_commands(self):
        text = self.command("help isa")
        for name in ("decode", "dump", "runtime"):
            self.assertRegex(text, rf"(?m)^ +{name} +-- ")

    def test_help_shows_syntax_flags_and_an_example(self):
        flags = {
            "decode": "<object> --word --layout --tagged --obfuscator --json",
            "dump": "<object> --words --depth --all --json",
            "runtime": "--json",
        }
        for name, words in flags.items():
            with self.subTest(name):
                text = self.command(f"help isa {name}")
                for word in (f"isa {name}", *words.split()):
                    self.assertIn(word, text)
                self.assertRegex(text, "(?i)example")

    def test_unknown_flag_lists_near_matches(self):
        self.error(f"decode --wrod {WORD}", "--wrod", r"--word\b")
        self.error("dump person --dpeth 2", "--dpeth", "--depth")
        self.error("runtime --jsno", "--jsno", "--json")

    def test_bad_values(self):
        mistakes = {
            "decode --word": "--word",
            "decode --word 0x1011d80010000836d": "0x1011d80010000836d",
            f"decode --word {WORD} --layout arm": "arm64e",
            "decode --tagged mid 0x2a27": "split",
            "decode --tagged lsb": "value|address",
            "decode --tagged lsb 0x2a26": "not a tagged",
            "decode --tagged split 0x1513": "not a tagged",
            f"decode --word {WORD} --tagged lsb": "--word|--tagged",
            "dump 0x1000 --words many": "many",
            "dump 0x1000 --words -1": "--words",
            "dump 0x1000 --words 99999999999": "--words",
            "dump 0x1000 --depth -1": "--depth",
            "runtime extra": "extra",
        }
        for arguments, pattern in mistakes.items():
            with self.subTest(arguments):
                self.error(arguments, pattern)

    def test_a_mistyped_word_is_named_with_no_target(self):
        self.error("decode --word banana", "banana")
        self.error("decode --tagged lsb 0x2a27 --obfuscator key", "key")

    def test_a_word_pasted_without_0x_is_hex(self):
        self.assertEqual(self.json(f"decode --word {WORD[2:]}")["isa"], WORD)

    def test_an_isa_word_needs_no_flag_with_no_target(self):
        words = {WORD: "x86_64", "0x000001a100008369": "arm64", "0x0100000100008369": "arm64e"}
        for word, layout in words.items():
            with self.subTest(word):
                self.assert_has(self.json(f"decode {word}"), kind="word", isa=word, layout=layout)
        for other in ("0x600000c04030", "0x2a27", "0x8000000000001513", f"{WORD} --layout arm64"):
            with self.subTest(other):
                self.error(f"decode {other}", "no target")

    def test_a_line_of_memory_gives_its_first_word(self):
        contents = (
            f"{WORD} 0x5",
            f"0x{WORD[3:]}",
            "0x0000836d 0x011d8001 0x00000005 0x00000000",
            "6d 83 00 00 01 80 1d 01 05 00 00 00 00 00 00 00  m...............",
        )
        for units in contents:
            with self.subTest(units):
                self.assertEqual(self.json(f"decode --word 0x600000c04030: {units}")["isa"], WORD)
        self.error("decode --word 0x600000c04030: 0x0000836d", "8 bytes")
        tagged = self.json("decode --tagged lsb 0x600000c04030: 0x0000000000002a27 0x5")
        self.assertEqual(tagged["value"], 42)

    def test_a_word_as_lldb_prints_it(self):
        for line in (f"(uintptr_t) $1 = {int(WORD, 16)}", f"x16 = {WORD}", f"x16: {WORD}"):
            with self.subTest(line):
                self.assertEqual(self.json(f"decode --word {line}")["isa"], WORD)

    def test_wrong_magic_is_pointed_out(self):
        decoded = self.json("decode --word 0x5555555555555555 --layout x86_64")
        self.assertRegex(" ".join(decoded["notes"]), "magic")

    def test_no_target(self):
        for command in NEED_A_PROCESS:
            with self.subTest(command):
                self.error(command, "target|process")


class UnsuitableTargets(DebuggerTest):
    def create_target(self, source, *flags):
        executable = Path(config().scratch, self.id())
        executable.with_suffix(".c").write_text(source)
        run(
            [
                "clang" if MACOS else "clang-19",
                "-g",
                executable.with_suffix(".c"),
                "-o",
                executable,
                *flags,
            ]
        )
        self.command(f'target create "{executable}"')
        self.addCleanup(self.command, "target delete")

    def test_target_that_has_not_been_run(self):
        self.create_target("int main(void) { return 0; }")
        for command in NEED_A_PROCESS:
            with self.subTest(command):
                self.error(command, "process|run")
        self.assertEqual(self.json(f"decode --word {WORD}")["class"]["address"], "0x100008368")

    @unittest.skipIf(MACOS, "every process there has libobjc")
    def test_no_objective_c_runtime(self):
        self.create_target(f"long person[2] = {{{WORD}}}; void *p = person; int main(void) {{}}")
        self.command("breakpoint set --name main")
        self.command("run")
        for command in ("decode p", "dump p", "runtime"):
            with self.subTest(command):
                self.error(command, "Objective-C runtime|libobjc")

    def test_watchos_target_is_refused_by_name(self):
        self.create_target("int person;", "-c", "--target=arm64_32-apple-watchos7")
        for command in NEED_A_PROCESS:
            with self.subTest(command):
                self.error(command, "32-bit")

    @unittest.skipIf(MACOS or HOST_LAYOUT != "x86_64", "needs a kernel that runs i386 programs")
    def test_32_bit_process_is_refused_by_name(self):
        self.create_target("void _start(void) { for (;;); }", "-m32", "-nostdlib", "-static")
        if not self.debugger.attempt("process launch --stop-at-entry").Succeeded():
            self.skipTest("this kernel runs no i386 programs")
        for command in NEED_A_PROCESS:
            with self.subTest(command):
                self.error(command, "32-bit")
