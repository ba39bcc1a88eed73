"""`isa method` on Swift's classes."""

from harness.case import DebuggerTest, ProgramTest
from harness.programs import Swift

ENVIRONMENTS = ["live"]


class Subclasses(ProgramTest):
    program = Swift("reader")

    def test_an_initializer_has_its_name_in_swift(self):
        answer = self.json("method FeedScreen init")
        self.assert_has(answer, found_in="App.FeedScreen", function="App.FeedScreen.init")
        self.assertIs(answer["swizzled"], False)
        self.assertEqual(answer["overrides"][-1]["found_in"], "NSObject")

    def test_a_swizzled_method_of_a_superclass(self):
        answer = self.json("method FeedScreen viewDidAppear")
        (inherited,) = [
            d for d in [answer, *answer["overrides"]] if d["found_in"] == "ViewController"
        ]
        self.assert_has(
            inherited, swizzled=True, original_function="-[ViewController viewDidAppear]"
        )

    def test_a_method_that_is_not_objc(self):
        self.assertIn("@objc", self.json("method FeedScreen noSuchMethod")["notes"][-1])


class WithoutLibobjc(DebuggerTest):
    def test_a_class_has_no_selectors(self):
        self.start(Swift("classes"), "ready")
        self.error("method Counter step", "no selectors")
        self.assertEqual(self.json("class Counter --cache"), self.json("class Counter"))
