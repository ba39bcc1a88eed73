"""C++ values in objects, blocks and __block variables, on the real libc++ and libstdc++."""

import unittest

from harness.case import ProgramTest, only_in
from harness.config import MACOS, config
from harness.programs import Cxx

ENVIRONMENTS = ["live", "core", "qemu-arm64e"]

with_libcxx = unittest.skipIf(config().emulated, "libc++ is here only for this processor")
only_on_linux = unittest.skipIf(MACOS, "a Mac has only its own libc++")

# How each leaked object of cxx.mm holds the next object of its cycle, and so on round.
CYCLES = {
    "inherited": ["derived.object"],
    "element": ["items[1]"],
    "member's element": ["panel.items[0]"],
    "nested": ["rows[1][1]"],
    "map": ['by_name["me"]'],
    "set": ["members[0]"],
    "hash table": ["by_number[-4]"],
    "unique": ["unique.pointee[0]"],
    "unique class": ["detail.pointee+8[0]"],
    "shared class from new": ["shared"],
    "shared": ["shared"],
    "shared from new": ["shared_items"],
    "function's block": ["function.target", "captured"],
    "capture": ["block", "captured[0]"],
    "shared in cell": ["block", "__block variable"],
    "inherited in cell": ["block", "__block variable"],
    "lambda": ["function.target"],
}
# Only the code of a destructor tells these, and an optimized one may branch before it does.
NEED_A_DESTRUCTOR = {
    "unique class",
    "shared class from new",
    "inherited",
    "shared",
    "shared in cell",
    "inherited in cell",
    "lambda",
}


def pairs(value):
    return [[pair["key"], pair["value"]] for pair in value]


class Strings:
    checkpoint = "leaked"

    def ivars(self, label):
        return {ivar["name"]: ivar for ivar in self.json(f"dump {self.address(label)}")["ivars"]}

    def values(self, label="values"):
        return {name: ivar["value"] for name, ivar in self.ivars(label).items()}

    def test_strings(self):
        own = self.answers["values"]
        self.assert_has(
            self.values(),
            empty="",
            brief="Lee",
            longest_brief=own["longest_brief"],
            lengthy=own["lengthy"],
        )


class Everything(Strings):
    may_be_uncertain = frozenset()
    unknown_look_alikes = ("watched",)  # nothing says that their references do not retain

    def owners(self, label):
        found = self.json(f"owners {self.address(label)}")["owners"]
        return [(owner["name"], owner["strength"]) for owner in found if owner["holder"]]

    def cycles(self, key):
        """{label: [via, ...]}, with each cycle told from its labelled object."""
        labels = {self.address(label): label for label in CYCLES}
        unknown = {self.address(label) for label in self.unknown_look_alikes}
        found = {}
        for cycle in self.json("cycles --limit 0")[key]:
            members = cycle["members"]
            if key == "possible" and members[0]["object"] in unknown:
                continue
            starts = [i for i, member in enumerate(members) if member["object"] in labels]
            self.assertEqual(len(starts), 1, f"a look-alike makes a cycle: {cycle}")
            if key == "cycles" or not config().emulated:
                self.assertTrue(cycle["leaked"], cycle)
            members = members[starts[0] :] + members[: starts[0]]
            found[labels[members[0]["object"]]] = [member["via"] for member in members]
        return found

    def test_a_path_goes_through_what_a_cycle_names(self):
        paths = {label: CYCLES[label][0] for label in CYCLES if len(CYCLES[label]) == 1}
        paths["shared from new"] = "shared_items.pointee[0]"
        for label in paths.keys() - NEED_A_DESTRUCTOR:
            holder = self.address(label)
            self.assertEqual(self.json(f"decode {holder}.{paths[label]}")["object"], holder, label)
        holder = self.address("function's block")
        block = self.json(f"decode {holder}.function.target")
        self.assertEqual(block["class"]["name"], "__NSMallocBlock__")

    def test_a_path_that_leads_nowhere_says_why(self):
        reasons = {
            "watched[9]": "it has 2 elements",
            "watched.first": "takes a subscript",
            "ages[Bob]": "no such key",
            "ages[Ada]": "has type int",
            "opaque[0]": "layout of its elements is not known",
            "unshared.pointee": "it is null",
            "shared[0]": "has no elements",
            "unset.target": "it is empty",
        }
        for path, reason in reasons.items():
            self.error(f"decode {self.address('values')}.{path}", reason)

    def test_vectors(self):
        self.assert_has(
            self.values(),
            numbers=[3, -1, 4, 1],
            none=[],
            words=["one", "w" * 40, ""],
            rows=[[1.5], [], [2.5, 3.5]],
            pairs=[{"first": ord("a"), "second": 1}, {"first": ord("b"), "second": -2}],
            panel={"tag": 7, "items": [self.address("other")]},
        )

    def test_a_vector_of_the_programs_own_type_has_only_a_size_in_bytes(self):
        own = self.answers["values"]
        self.assert_has(self.values()["opaque"], data=own["opaque"], bytes=own["opaque_bytes"])

    def test_another_class_named_vector_is_a_struct(self):
        self.assertEqual(self.values()["impostor"], {"first": 1, "second": 2, "third": 3})

    def test_maps_and_sets_are_in_the_order_of_iteration(self):
        values, own = self.values(), self.answers["values"]
        self.assertEqual(pairs(values["ages"]), [["Ada", 36], ["Lee", 41], ["z" * 30, 7]])
        self.assertEqual(pairs(values["many"]), own["many"])
        self.assertEqual(pairs(values["names"]), own["names"])
        self.assert_has(values, small=[-3, 5, 9], repeats=[1, 2, 2], squares=own["squares"])

    def test_elements_that_are_objects(self):
        ivars, other = self.ivars("values"), self.address("other")
        self.assert_has(
            ivars["objects"]["references"][0], path="objects[0]", value=other, strength="strong"
        )
        self.assert_has(ivars["watched"]["references"][0], value=other, strength="weak")
        self.assertIn("objects[0]:", self.text(f"dump {self.address('values')} --depth 1"))

    def test_smart_pointers(self):
        values, own = self.values(), self.answers["values"]
        counts = {"pointer": own["shared"], "use_count": own["use_count"], "weak_count": 1}
        self.assertEqual(values["shared"], {**counts, "pointee": "shared"})
        self.assertEqual(values["weak"], counts)
        self.assert_has(values["expired"], use_count=0, weak_count=1, pointee="<absent>")
        self.assert_has(values["unshared"], pointer="0x0", use_count=0)
        self.assertEqual(values["unique"]["pointee"], 42)

    def test_the_class_in_a_vtable(self):
        ivars = self.ivars("values")
        self.assertEqual(ivars["raw"]["dynamic_type"], "shapes::Polygon<5>")
        self.assertEqual(ivars["shape"]["details"][0]["dynamic_type"], "shapes::Polygon<5>")
        text = self.text(f"dump {self.address('values')}")
        self.assertEqual(text.count("shapes::Polygon<5>"), 2)

    def test_functions(self):
        ivars = self.ivars("values")
        self.assertIsNone(ivars["unset"]["value"])
        self.assert_has(ivars["block"]["references"][0], path="block.target", strength="strong")

    def test_captures(self):
        captured = list(self.values("closure").values())
        self.assertIn("title", captured)
        self.assertIn([1, 2], captured)
        if "shared in cell" not in self.may_be_uncertain:
            self.assertIn([8, 9], captured)

    def test_each_cycle_is_certain_and_leaked(self):
        certain, possible = self.cycles("cycles"), self.cycles("possible")
        self.assertEqual(certain, {label: CYCLES[label] for label in certain})
        self.assertEqual(set(CYCLES) - set(certain), set(possible))
        self.assertLessEqual(set(possible), self.may_be_uncertain)

    @only_in("live", "core")  # under an emulator the blocks are guessed, and a buffer is in doubt
    def test_only_the_cycles_leak(self):
        found = self.json("leaks --limit 0")
        self.assertEqual(found["leaks"], len(CYCLES))
        self.assertEqual({group["class"] for group in found["groups"]}, {"Holder"})

    def test_owners(self):
        self.assertEqual(self.owners("element"), [("items[1]", "strong")])
        self.assertEqual(self.owners("weak element"), [("weak_items[0]", "weak")])
        self.assertEqual(self.owners("unretained element"), [("unretained_items[0]", "unretained")])
        self.assertEqual(self.owners("weak base"), [("loose.weak", "weak")])
        self.assertEqual(self.owners("popped"), [])
        self.assertEqual(self.owners("shared from new"), [("shared_items", "strong")])

    def test_advice(self):
        text = self.text("cycles --limit 0")
        self.assertIn("remove the Holder from Holder.by_name after use", text)
        self.assertIn("set Holder.unique to nil after use", text)

    def test_all_of_a_containers_storage_has_one_owner(self):
        rows = {row["owner"]: row["count"] for row in self.json("heap --limit 0")["buffers"]}
        self.assertEqual(rows["Values.many"], len(self.answers["values"]["many"]))


@with_libcxx
class Libcxx(Everything, ProgramTest):
    program = Cxx("cxx", "libc++")


@only_on_linux
class Libstdcxx(Everything, ProgramTest):
    program = Cxx("cxx", "libstdc++")
    may_be_uncertain = frozenset({"lambda"})

    def test_the_note_on_a_lambda_says_why_it_is_unknown(self):
        text = self.text(f"dump {self.address('lambda')}")
        self.assertIn("note: function: nothing says where this std::function keeps its", text)
        self.assertNotIn("bitfields", text)


@with_libcxx
class Optimized(Everything, ProgramTest):
    program = Cxx("cxx", "libc++", ("-O2",))
    may_be_uncertain = frozenset(NEED_A_DESTRUCTOR)
    unknown_look_alikes = ("watched", "unretained base")


@with_libcxx
@only_on_linux
class AlternateStrings(Strings, ProgramTest):
    program = Cxx("cxx", "libc++", ("-D_LIBCPP_ABI_ALTERNATE_STRING_LAYOUT",))
