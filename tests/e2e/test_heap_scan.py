"""What the scan learns from the allocator, what it reads, and what it leaves alone."""

import re
from pathlib import Path

from harness.case import DebuggerTest, ProgramTest
from harness.config import MACOS
from harness.heap import counts

ENVIRONMENTS = ["live"]

MB = 1 << 20
CELLS = 6


class Blocks(ProgramTest):
    program = "heap_blocks"

    def holders(self, label, flags=""):
        """Of the owners that are not a stack or a register."""
        found = self.json(f"owners {self.address(label)} {flags}")["owners"]
        return [o["holder"] for o in found if o["kind"] not in ("stack", "register")]

    def test_an_object_with_extra_bytes_is_live_with_the_size_of_its_block(self):
        self.assert_has(self.json("heap Row"), count=1, bytes=self.answers["row"]["size"])
        self.assertEqual(self.holders("last element"), [self.address("row")])

    def test_copied_bytes_are_no_object(self):
        size = self.answers["holder"]["size"]
        self.assert_has(self.json("heap Cell"), count=CELLS, bytes=CELLS * size, possible=[])

    def test_an_object_that_awaits_dealloc_is_an_owner_and_is_not_counted(self):
        self.assertEqual(self.holders("content"), [self.address("lingering")])
        self.assertNotIn("Lingering", counts(self.json("heap")["classes"]))

    def test_a_large_buffer_is_read_only_for_a_graph(self):
        self.json("heap --range 8-16")
        self.assertLess(self.json("heap")["scan"]["bytes_read"], MB)
        self.assertEqual(self.holders("in a large buffer"), [self.address("holder")])
        scan = self.json("heap")["scan"]
        self.assertTrue(scan["reused"])
        self.assertGreater(scan["bytes_read"], 8 * MB)

    def test_a_small_mapping_is_read_and_a_large_one_reported(self):
        self.assertEqual(self.holders("in a small mapping"), [None])
        self.assertEqual(self.holders("in a large mapping"), [])
        found = self.json("cycles")
        self.assert_has(found, partial="<absent>", guessed="<absent>")
        # The stack of the finished thread is not among them.
        self.assertEqual(found["scan"]["bytes_skipped_but_pointed_to"], 256 * MB)
        self.assertIn("--scan all", " ".join(found["notes"]))

    def test_a_bad_mode(self):
        self.error("heap --scan everything", "all, guess")


class Footprint(DebuggerTest):
    def resident_bytes(self, program):
        status = Path(f"/proc/{program.process.GetProcessID()}/status").read_text()
        return 1024 * int(re.search(r"VmRSS:\s*(\d+)", status)[1])

    def test_untouched_mappings_stay_out_of_memory(self):
        if MACOS:
            self.skipTest("needs /proc")
        program = self.start("heap_blocks")
        before = self.resident_bytes(program)
        for line in ("heap", "cycles"):
            self.json(line)
        self.assertLess(self.resident_bytes(program) - before, 5 * MB)

    def test_scan_all_reads_them(self):
        program = self.start("heap_blocks", arguments=[8])
        cell = program.answers["in a large mapping"]["address"]
        found = self.json(f"owners {cell} --scan all")
        others = [o for o in found["owners"] if o["kind"] not in ("stack", "register")]
        self.assertEqual(len(others), 1)
        self.assertEqual(found["scan"]["bytes_skipped_but_pointed_to"], 0)


class Guessing(ProgramTest):
    program = "uploads"
    checkpoint = "sent"

    def test_guessing_says_so_and_finds_the_same(self):
        self.assertRegex(self.text("heap --scan guess"), "^best guess: ")
        exact, guessed = self.json("heap"), self.json("heap --scan guess")
        self.assert_has(exact, guessed="<absent>")
        self.assertEqual(counts(guessed["classes"]), counts(exact["classes"]))
        self.assertEqual(guessed["scan"]["objects_without_allocator_records"], exact["count"])
        exact, guessed = self.json("cycles"), self.json("cycles --scan guess")
        self.assertEqual(guessed["cycles"], exact["cycles"])
