"""What following a large C++ container costs, beside the scan itself."""

import unittest

from harness.case import DebuggerTest
from harness.config import MACOS
from harness.link import RemoteProgram
from harness.programs import Cxx

ENVIRONMENTS = ["live"]


@unittest.skipIf(MACOS, "needs lldb-server")
class LargeContainers(DebuggerTest):
    def check(self, kind, library, name):
        program = RemoteProgram(self.debugger, Cxx("large_containers", library), arguments=[kind])
        self.addCleanup(program.close)
        with program.link.recording() as scan:
            self.json("heap")
        with program.link.recording() as graph:
            found = self.json(f"owners {program.answers['entry']['address']}")
        strong = [owner["name"] for owner in found["owners"] if owner["strength"] == "strong"]
        self.assertEqual(strong, [name])
        self.assertLessEqual(graph.round_trips, 2 * scan.round_trips)

    def test_hash_table(self):
        self.check("hash", "libc++", 'by_name["1234"]')

    def test_tree(self):
        self.check("tree", "libstdc++", "by_number[1234]")
