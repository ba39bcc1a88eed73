"""A paused or crashed program can be at any instruction, and is no more leaky for that."""

import unittest

from harness.case import DebuggerTest
from harness.config import HOST_LAYOUT
from harness.programs import Swift

ENVIRONMENTS = ["live"]
MOST_STEPS = 2000


@unittest.skipIf(HOST_LAYOUT != "x86_64", "a load-exclusive loop never ends when it is stepped")
class LastRelease(DebuggerTest):
    def test_nothing_is_leaked_at_any_instruction(self):
        program = self.start(Swift("last_release", is_optimized=True), "kept")
        program.target.BreakpointCreateByRegex("3App4dropyyF$")
        program.process.Continue()
        thread = program.process.GetSelectedThread()
        end = thread.GetFrameAtIndex(1).GetPC()
        for step in range(MOST_STEPS):
            frame = thread.GetFrameAtIndex(0)
            if frame.GetPC() == end:
                break
            self.assertEqual(self.json("leaks")["groups"], [], f"after {step} steps, in {frame}")
            if frame.GetModule().GetFileSpec().GetFilename().startswith("libc."):
                thread.StepOut()
            else:
                thread.StepInstruction(False)
        self.assertTrue(100 < step < MOST_STEPS - 1, step)
