"""Graphs that mix Objective-C, native Swift and Swift subclasses of NSObject, in Darwin's form."""

from harness.case import ProgramTest
from harness.heap import counts
from harness.programs import PROGRAMS, Swift

ENVIRONMENTS = ["live", "core"]

LEADERS = [f"App.By{way}" for way in "Field Block Enum Delegate Closure Struct".split()]


def line_of(comment):
    lines = (PROGRAMS / "swift/mixed.swift").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(comment))


class Mixed:
    def test_counts(self):
        for label in ("field", "block", "native", "sound"):
            found = self.json(f"refcount {self.address(label)}")
            self.assertEqual(found["retain_count"], self.answers[label]["retain_count"], label)

    def test_each_planted_cycle_is_certain_and_no_other_is_possible(self):
        found = self.json("cycles")
        self.assert_has(found, tangles=len(LEADERS), possible=[])
        members = {member["class"] for cycle in found["cycles"] for member in cycle["members"]}
        self.assertLessEqual(set(LEADERS), members)

    def test_leaks(self):
        found = self.json("leaks")
        leaked = counts(found["classes"])
        self.assertEqual({name: leaked.get(name) for name in LEADERS}, dict.fromkeys(LEADERS, 1))
        self.assertEqual(leaked["Presenter"], 4)
        self.assertEqual({group["cause"] for group in found["groups"]}, {"cycle"})
        self.assertEqual(found["perhaps"], [])

    def holders(self, label):
        owners = self.json(f"owners {self.address(label)}")["owners"]
        return {(o["class"], o["name"], o["strength"]) for o in owners if o["kind"] == "ivar"}

    def test_weak_holders_in_both_languages(self):
        weak = {("App.WeakChild", "delegate", "weak"), ("Presenter", "_observer", "weak")}
        self.assertEqual(self.holders("sound"), weak)
        self.assertEqual(self.holders("native"), {("App.WeakChild", "delegate", "weak")})
        both = {("App.Sound", "presenter", "strong"), ("App.Native", "presenter", "weak")}
        self.assertEqual(self.holders("presenter"), both)

    def test_values_of_a_subclass_of_nsobject(self):
        text = self.text(f"dump {self.address('sound')}")
        self.assertIn('"a title that is too long to be inline"', text)
        self.assertRegex(text, r"presenter .*Presenter")

    def test_a_path_through_both_languages(self):
        found = self.json(f"decode {self.address('field')}.presenter.subject")
        self.assertEqual(found["object"], self.address("field"))


class Plain(Mixed, ProgramTest):
    program = Swift("mixed")

    def test_advice_names_the_closure_inside_a_block(self):
        fixes = " ".join(group["fix"] for group in self.json("leaks")["groups"])
        self.assertIn(f"mixed.swift:{line_of('in a block')}", fixes)
        self.assertIn(f"mixed.swift:{line_of('in a field')}", fixes)
        self.assertIn("Child.delegate` weak", fixes)


class OptimizedAndStripped(Mixed, ProgramTest):
    program = Swift("mixed", is_optimized=True, is_stripped=True)
