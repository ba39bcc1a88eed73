"""Swift's values are read a level at a time, and so in few round trips."""

import unittest

from harness.case import DebuggerTest
from harness.config import MACOS
from harness.link import RemoteProgram
from swift_values import assert_mirrors, with_mirror

ENVIRONMENTS = ["live"]


@unittest.skipIf(MACOS, "needs lldb-server")
class RoundTrips(DebuggerTest):
    def address(self, label):
        return self.answers[label]["address"]

    def test_twenty_strings_and_an_array_of_a_hundred(self):
        program = RemoteProgram(self.debugger, with_mirror("twenty_strings"))
        self.addCleanup(program.close)
        self.answers = program.answers
        with program.link.recording() as first:
            assert_mirrors(self, "form")
        program.run_to("later")
        with program.link.recording() as later:
            assert_mirrors(self, "form")
        self.assertLessEqual(first.round_trips, 35)
        self.assertLessEqual(later.round_trips, 20)
