"""What holds for every answer: whole JSON lists, caveats in the first line, and the width."""

import json
import shutil
import subprocess
import unittest

from harness.case import DebuggerTest, ProgramTest
from harness.every_command import TRACING, every_command

ENVIRONMENTS = ["live"]

AT_ONCE = "--timeout 0.000001"
HOW_MUCH = (
    r"^partial answer: read [\d.]+ \w?B of ([\d.]+ \w?B|the heap) "
    r"before --timeout stopped the scan\n"
)


def cuts(answer):
    return [note for note in answer["notes"] if "--limit" in note]


class Lists(ProgramTest):
    program = "many_objects"
    arguments = ("list", 1500)

    def test_instances(self):
        for flags in ("", "--limit 0", "--limit 1500"):
            found = self.json(f"heap Link {flags}")
            self.assertEqual((len(found["instances"]), cuts(found)), (1500, []))
        found = self.json("heap Link --limit 7")
        self.assertEqual(len(found["instances"]), 7)
        self.assertEqual(cuts(found), ["--limit cut `instances` to 7 of 1,500"])
        self.assertIn("1,460 more instances", self.text("heap Link"))

    def test_a_path(self):
        whole = self.json(f"owners {self.address('last')}")
        path = whole["global_path"] or whole["path"]
        self.assertEqual((len(path["steps"]), cuts(whole)), (1500, []))
        cut = self.json(f"owners {self.address('last')} --limit 50")
        self.assertRegex(str(cuts(cut)), "path.steps` to 1,000 of 1,500")

    def test_a_long_list_is_whole_in_a_file(self):
        path = self.stopped.folder / "cycles.json"
        self.start("many_objects", arguments=["pairs", 3000])
        said = self.json(f"cycles --output {path}")
        self.assertEqual(sorted(said), ["notes", "output"])
        self.assertGreater(path.stat().st_size, 1 << 18, "it should take several writes")
        self.assertEqual(len(json.loads(path.read_text())["cycles"]), 1500)


class CutLists(ProgramTest):
    program = "uploads"
    checkpoint = "sent"

    def test_a_note_counts_what_was_cut(self):
        for case, key in (("heap", "classes"), ("owners upload", "owners")):
            with self.subTest(case):
                whole, cut = self.json(case), self.json(f"{case} --limit 1")
                self.assertEqual((cuts(whole), cut[key]), ([], whole[key][:1]))
                self.assertIn(f"--limit cut `{key}` to 1 of {len(whole[key])}", cuts(cut))

    def test_a_graph_that_is_cut(self):
        found = self.json(f"cycles --limit 1 --dot {self.stopped.folder}/cut.dot")
        self.assertEqual(len(found["cycles"]), 26)
        self.assertRegex(str(cuts(found)), "1 of 2 shapes")


class Caveats(DebuggerTest):
    def test_a_stopped_scan_opens_with_how_much_was_read(self):
        program = self.start("many_objects", arguments=["chain", 100_000])
        path = program.folder / "answer"
        for case in ("heap", "heap Link", "cycles"):
            with self.subTest(case):
                self.assertRegex(self.text(f"{case} {AT_ONCE}"), HOW_MUCH)
                self.assertRegex(self.text(f"{case} {AT_ONCE} --output {path}"), HOW_MUCH)
                self.assertRegex(path.read_text(), HOW_MUCH)
                self.assertTrue(self.json(f"{case} {AT_ONCE} --output {path}")["partial"])
        self.assertNotIn("no retain cycles", self.text(f"cycles {AT_ONCE}"))
        self.assertRegex(self.text("cycles"), "^no retain cycles\n")

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_a_partial_graph_says_so(self):
        path = self.start("many_objects", arguments=["chain", 100_000]).folder / "partial.dot"
        self.text(f"cycles {AT_ONCE} --dot {path}")
        drawn = subprocess.run(["dot", "-Tjson", path], capture_output=True, check=True)
        self.assertRegex(json.loads(drawn.stdout)["label"], "^partial answer: read")

    def test_a_range(self):
        self.start("uploads", "sent")
        self.assertRegex(self.text("cycles --range 0x1000-0x2000"), "^limited answer: .*outside")

    def test_an_inferred_layout_is_a_guess(self):
        case = "decode --word 0x011d80010000836d"
        self.assertRegex(self.text(case), "^best guess: the x86_64 layout was inferred")
        self.assertTrue(self.json(case)["guessed"])
        self.assertRegex(self.text(f"{case} --layout x86_64"), "^isa ")
        self.assertNotIn("guessed", self.json(f"{case} --layout x86_64"))

    def test_an_assumed_obfuscator_is_a_guess(self):
        case = "decode --tagged lsb 0x2a27"
        self.assertRegex(self.text(case), "^best guess: this assumes no obfuscation")
        self.assertNotIn("guessed", self.json(f"{case} --obfuscator 0"))


class Width(ProgramTest):
    program = "everything"

    def text_at(self, width, case):
        self.command(f"settings set term-width {width}")
        return self.text(case)

    def assert_fits(self, case, widths):
        unwrapped = self.text_at(1000, case).split()
        for width in widths:
            with self.subTest(case, width=width):
                text = self.text_at(width, case)
                self.assertEqual([line for line in text.splitlines() if len(line) > width], [])
                # Every word is still whole, unless one was too long. Rows of bytes are numbered
                # differently in a narrow map.
                if max(map(len, unwrapped)) <= width:
                    new = set(text.split()) - set(unwrapped)
                    self.assertEqual({word for word in new if not word.isdigit()}, set(), text)

    def test_every_command_fits_and_keeps_its_words_whole(self):
        for case in every_command(self.stopped):
            if "--json" not in case:
                self.text(case)  # so that all runs reuse one scan
                self.assert_fits(case, (20, 33, 40, 50, 60, 72, 80, 100, 132))

    def test_a_trace_report_fits(self):
        program = self.start("everything")
        start, report, _ = TRACING
        self.text(start)
        program.run_to()
        for width in (40, 60, 80):
            self.assertLessEqual(max(map(len, self.text_at(width, report).splitlines())), width)

    def test_a_wide_terminal_is_used(self):
        case = "decode --tagged lsb 0x2a27"
        longest = max(self.json(case)["notes"], key=len)
        self.assertGreater(len(longest), 100)
        self.assertIn(longest, self.text_at(300, case))
