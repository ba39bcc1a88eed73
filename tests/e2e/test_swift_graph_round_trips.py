"""Swift's objects that must be read again for their references are read in bulk."""

import unittest

from harness.case import DebuggerTest
from harness.config import MACOS
from harness.link import RemoteProgram
from harness.programs import Swift

ENVIRONMENTS = ["live"]

PROGRAM = Swift("many_objects", is_optimized=True)
BLOCKS = 40_000


@unittest.skipIf(MACOS, "needs lldb-server")
class RoundTrips(DebuggerTest):
    def check(self, shape):
        program = RemoteProgram(self.debugger, PROGRAM, arguments=[shape, BLOCKS])
        self.addCleanup(program.close)
        for line, key, most in (
            ("heap Screen --limit 1", "count", 130),
            ("leaks", "leaks", 100),
            ("cycles", "leaked_tangles", 30),
        ):
            with self.subTest(line), program.link.recording() as traffic:
                self.assertEqual(self.json(line)[key], BLOCKS // 2)
                self.assertLessEqual(traffic.round_trips, most)

    def test_closures(self):
        self.check("closures")

    def test_arrays(self):
        self.check("arrays")
