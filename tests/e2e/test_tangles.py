"""cycles counts a tangle as one leak, and its advice starts with the line to change."""

from harness.case import DebuggerTest
from harness.programs import PROGRAMS

ENVIRONMENTS = ["live", "core"]


def line_of(comment):
    lines = (PROGRAMS / "tangles.m").read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


class Tangles(DebuggerTest):
    def leak(self, name, count=1):
        return self.start("tangles", arguments=[name, count])

    def test_a_promise_that_captures_its_screen(self):
        self.leak("promises", 3)
        found = self.json("cycles")
        self.assert_has(found, tangles=3, leaked_tangles=3)
        (shape,) = found["shapes"]
        line = line_of("the capture")
        advice = f"capture the Screen weakly at tangles.m:{line}"
        self.assertEqual(shape["fixes"][0], {"text": advice, "file": "tangles.m", "line": line})
        text = self.text("cycles")
        self.assertIn("3 tangles of 6 objects, leaked", text)
        self.assertEqual(text.split("to break it, ")[1].splitlines()[0], advice)
        self.assertIn("3 retain cycles, 3 leaked", text)
        # A block that is held weakly is freed before it is called.
        self.assertNotRegex(text, r"the block weakly|_on\w+ weak")

    def test_an_ivars_pointers_into_one_buffer_make_one_cycle(self):
        self.leak("buffer")
        (cycle,) = self.json("cycles")["possible"]
        self.assertEqual(cycle["members"][0]["via"], "_slots.first")
        self.assertIn("no certain retain cycle; 1 possible", self.text("cycles"))

    def test_a_list_whose_items_point_back_at_it(self):
        self.leak("list", 2000)
        found = self.json("cycles")
        self.assertEqual(found["tangles"], 1)
        fields = [sorted(m["via"] for m in cycle["members"]) for cycle in found["cycles"]]
        self.assertEqual(fields, [["_head", "_list"], ["_head", "_list", "_next"]])
        advice = f"make Item._list weak (tangles.m:{line_of('the back reference')})"
        self.assertEqual([fix["text"] for fix in found["shapes"][0]["fixes"]], [advice])
        self.assertIn("tangle of 2,001 objects, leaked", self.text("cycles"))

    def test_the_users_own_code_comes_before_a_dependencys(self):
        self.leak("library")
        self.assertRegex(
            self.text("cycles"),
            r"break it, make Item._payload weak .*\n +or capture the Item weakly at Router.m:6",
        )

    def test_a_block_that_calls_itself(self):
        self.leak("block")
        (fix,) = self.json("cycles")["shapes"][0]["fixes"]
        self.assertEqual(fix["line"], line_of("the variable"))
        self.assertIn("clear the __block variable", fix["text"])

    def test_as_many_fields_as_references_give_a_list_of_linear_size(self):
        if not self.leak("keys", 2000).has_local_symbols():
            self.skipTest("associations are out of reach")
        found = self.json("cycles")
        self.assertLess(sum(len(cycle["members"]) for cycle in found["cycles"]), 25_000)
        keys = {m["via"] for cycle in found["cycles"] for m in cycle["members"]} - {"_next"}
        self.assertEqual(len(keys) + found["unlisted_references"], 1999)
        self.assertRegex(self.text("cycles"), "^partial answer: .*too tangled")
