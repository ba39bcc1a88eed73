"""Only a symbol names the type of a field that cannot be copied."""

import json

from harness.case import ProgramTest
from harness.programs import Swift

ENVIRONMENTS = ["live"]


class WithSymbols(ProgramTest):
    program = Swift("noncopyable")
    checkpoint = "leaked"

    def test_each_cycle_is_certain(self):
        groups = self.json("leaks")["groups"]
        self.assertEqual([group["certain"] for group in groups], [True] * 3)
        cycles = "\n".join(group["cycle"] for group in groups)
        for step in ("ByHandle.handle.owner", "ByMutex.listeners.value[0]", ">.state.value"):
            self.assertIn(f"{step} -> ", cycles)


class Stripped(ProgramTest):
    program = Swift("noncopyable", is_stripped=True)
    checkpoint = "leaked"

    def test_their_words_are_scanned_but_prove_no_cycle(self):
        found = self.json("cycles")
        self.assertEqual((found["cycles"], len(found["possible"])), ([], 3))
        self.assertNotIn("Kept", json.dumps(self.json("leaks")))
