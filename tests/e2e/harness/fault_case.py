"""What the tests that fail reads and allocations share."""

import json
import re
import unittest
from collections import namedtuple

from . import faults
from .case import DebuggerTest
from .config import MACOS

Outcome = namedtuple("Outcome", "output error")


@unittest.skipIf(MACOS, "Apple's linker cannot make the test build")
class FaultTest(DebuggerTest):
    @classmethod
    def setUpClass(cls):
        cls.debugger = faults.debugger()
        cls.addClassCleanup(cls.debugger.close)

    def outcome(self, case):
        """What `isa CASE` prints, whether or not it used a kept scan."""
        result = self.debugger.attempt(f"isa {case}")
        output = re.sub(
            r'an earlier scan at this stop |, "reused": \w+', "", result.GetOutput() or ""
        )
        self.assertEqual(result.Succeeded(), not result.GetError(), result.GetError())
        return Outcome(output, result.GetError() or "")

    def assert_honest(self, case, outcome, usual, where):
        """An error of one line, the usual answer, or one that is marked partial."""
        if outcome.error:
            self.assertRegex(outcome.error, r"\Aerror: .+\n\Z", where)
            self.assertEqual(outcome.output, "", where)
        elif outcome != usual and case.endswith("--json"):
            self.assertTrue(json.loads(outcome.output).get("partial"), f"{where}: {outcome.output}")
        elif outcome != usual:
            self.assertRegex(outcome.output, "^partial answer: ", where)

    def sweep(self, case, fault, counts=(1, faults.FOR_EVER), step=1):
        """Starting at each of the case's calls in turn, fails each count of calls."""

        def run(first, count):
            self.assertEqual(faults.end_session(), 0, f"leaked before call {first} failed")
            with fault.failing(first, count):
                return self.outcome(case), fault.calls

        self.outcome(case)
        usual, total = run(0, 0)
        self.assertEqual(usual.error, "")
        for first in range(0, total, step):
            for count in counts:
                outcome, calls = run(first, count)
                where = f"{count} failed from call {first} of {total}"
                self.assertGreater(calls, first, where)
                self.assert_honest(case, outcome, usual, where)
                self.assertEqual(self.outcome(case), usual, f"after {where}")
                if calls == first + 1:
                    break  # There is no later call to fail.
        self.assertEqual(faults.end_session(), 0)
