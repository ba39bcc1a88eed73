"""What `isa method` costs on a deep chain of classes with 1,000 methods each."""

import unittest

from harness import many_methods
from harness.case import DebuggerTest
from harness.config import MACOS
from harness.link import RemoteProgram

ENVIRONMENTS = ["live"]

FIRST, FIRST_BYTES = 24, 1_000_000


@unittest.skipIf(MACOS, "needs lldb-server")
class DeepChain(DebuggerTest):
    def check(self, selector, later, later_bytes):
        """Returns the answer."""
        program = RemoteProgram(self.debugger, many_methods.source(1000))
        self.addCleanup(program.close)
        for round_trips, size in ((FIRST, FIRST_BYTES), *[(later, later_bytes)] * 2):
            with program.link.recording() as traffic:
                answer = self.json(f"method {program.answers['model']['address']} {selector}")
            self.assertLessEqual(traffic.round_trips, round_trips)
            self.assertLess(traffic.bytes, size)
            self.assertNotIn("partial", answer)
            program.run_to()
        return answer

    def test_a_method_of_the_first_class(self):
        answer = self.check(many_methods.INHERITED, 8, 20_000)
        self.assert_has(answer, function=f"-[Level1 {many_methods.INHERITED}]", cached=False)

    def test_a_method_that_every_class_overrides(self):
        """Its entries are all over the lists, and one read of those is quicker than twelve."""
        answer = self.check("layout", 11, 400_000)
        self.assert_has(answer, function="-[Level12(Extras) layout]", cached=True)
        self.assertEqual(len(answer["overrides"]), 15)

    def test_no_method(self):
        self.assertEqual(self.check("layuot", 11, 400_000)["near"], ["layout"])
