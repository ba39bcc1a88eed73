"""Blocks that start as Swift's objects do, and are none."""

from harness.case import ProgramTest
from harness.heap import counts
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]


class ListInC(ProgramTest):
    program = Swift("c_list")

    def test_the_census_is_whole(self):
        census = self.json("heap")
        self.assertNotIn("partial", census)
        self.assertEqual(counts(census["classes"])["App.Box<Int>"], 1)
        self.assertGreaterEqual(census["buffer_count"], 40_000)
