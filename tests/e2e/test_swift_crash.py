"""isa crash, in Swift's own runtime."""

from harness.case import DebuggerTest
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]


class Counting(DebuggerTest):
    def crash(self, scenario):
        program = self.start(Swift("crashes"), arguments=[scenario])
        program.run_to_crash()
        answer = self.json("crash")
        if answer["stopped_in"]["function"].startswith("libswiftCore"):
            # It has no local symbols, so nothing tells which function this is.
            self.assert_has(answer, function=None, receiver=None, crashed=True)
            return None
        self.assertEqual(answer["receiver"], program.answers["victim"]["address"])
        return answer

    def test_a_pointer_to_nowhere(self):
        self.assert_has(self.crash("retain"), function="swift_retain", state="unknown")
        self.assert_has(self.crash("release"), function="swift_release", state="unknown")

    def test_the_last_release_of_an_overwritten_object(self):
        if answer := self.crash("overwritten"):
            self.assert_has(answer, function="swift_release", state="corrupt")
