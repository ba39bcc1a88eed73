"""Cycles through each kind of Swift reference, their look-alikes, and the advice."""

import json
import re

from harness import swift_lldb
from harness.case import ProgramTest, only_in
from harness.heap import counts
from harness.programs import PROGRAMS, Swift, build

ENVIRONMENTS = ["live", "core"]

SOURCE = (PROGRAMS / "swift/cycles.swift").read_text()
PLANTED = sorted(re.findall(r"(?m)^(?:final class|actor) (By\w+)", SOURCE))


def place_of(comment):
    lines = enumerate(SOURCE.splitlines(), 1)
    number = next(n for n, line in lines if line.endswith(f"// {comment}"))
    return f"cycles.swift:{number}"


def leader_in(text):
    return re.search(r"App\.(By\w+)", text)[1]


class Planted:
    checkpoint = "leaked"

    def groups(self):
        return {leader_in(group["cycle"]): group for group in self.json("leaks")["groups"]}

    def test_each_is_certain_and_no_look_alike_is_possible(self):
        found = self.json("cycles")
        self.assert_has(found, tangles=len(PLANTED), leaked_tangles=len(PLANTED), possible=[])
        leaders = {leader_in(json.dumps(cycle["members"])) for cycle in found["cycles"]}
        self.assertEqual(sorted(leaders), PLANTED)

    def test_each_is_one_leak_and_nothing_else_is(self):
        found = self.json("leaks")
        self.assert_has(found, leaks=len(PLANTED), perhaps=[], partial="<absent>")
        # ByRival's closure keeps the side entry of an object that is gone.
        self.assertEqual((found["buffers"]["count"], found["perhaps_buffers"]["count"]), (1, 0))
        self.assertEqual({(g["cause"], g["certain"]) for g in found["groups"]}, {("cycle", True)})
        self.assertEqual([name for name in counts(found["classes"]) if "Sound" in name], [])

    def test_references_are_named_as_in_the_source(self):
        groups = self.groups()
        for leader, step in {
            "ByEnum": "App.ByEnum.route.detail -> ",
            "ByArray": "App.ByArray.items[2] -> ",
            "ByStructArray": "App.ByStructArray.items[1].object -> ",
            "ByDictionary": 'App.ByDictionary.items["me"] -> ',
            "ByTuple": "App.ByTuple.pair.object -> ",
            "ByStruct": "App.ByStruct.options.owner -> ",
            "ByBoxed": "App.ByBoxed.value.object -> App.ByBoxed",
            "ByIndirect": "App.ByIndirect.tree.pair.1.leaf -> App.ByIndirect",
            "ByLazy": "App.ByLazy.me -> ",
        }.items():
            self.assertIn(step, groups[leader]["cycle"])

    def test_advice_on_properties(self):
        expected = {
            "ByDelegate": "make `Downloader.delegate` weak",
            "ByConstant": "make `Leaf.parent` a `weak var`",
            "ByProtocol": "make `Source.listener` weak, and its protocol `AnyObject`",
            "ByStruct": "make `Options.owner` weak",
            "ByActor": "make `ByActor.peer` weak",
            "ByArray": "remove the ByArray from `ByArray.items` after use",
            "ByEnum": "set `ByEnum.route` to nil after use",
            "ByInline": "set `ByInline.value` to nil after use",
            "ByLazy": "replace the value of `ByLazy.me` after use",
        }
        groups = self.groups()
        self.assertEqual({leader: groups[leader]["fix"] for leader in expected}, expected)

    def test_nothing_else_is_to_be_made_weak(self):
        text = self.text("cycles --limit 0")
        weakable = "Downloader.delegate ByDelegate.downloader Leaf.parent ByConstant.leaf"
        weakable += " Source.listener ByProtocol.source Options.owner ByActor.peer"
        self.assertEqual(set(re.findall(r"make `(.+?)`", text)), set(weakable.split()))

    def test_owners_that_do_not_own(self):
        for label, expected in {
            "weak": ["weak", "weak"],
            "unowned": ["unowned", "unretained"],
            "unmanaged": ["unretained"],
            "capture": ["weak", "weak", "unowned"],
            "elements": ["weak", "weak"],
            "removed": [],
            "replaced": [],
        }.items():
            found = self.json(f"owners {self.address(label)}")
            self.assertEqual(found["retain_count"], self.answers[label]["retain_count"])
            inside = [o for o in found["owners"] if o["kind"] not in ("buffer", "stack")]
            self.assertEqual([owner["strength"] for owner in inside], expected, label)

    def test_a_snapshot_has_swifts_names(self):
        path = self.stopped.folder / "heap.heapsnapshot"
        self.text(f"snapshot {path}")
        strings = json.loads(path.read_text())["strings"]
        self.assertLessEqual({"App.ByStruct", "options.owner", "[2]", "side entry"}, set(strings))


# The comment on each closure's line, and whether it captures self.
CLOSURES = {
    "BySelf": ("self alone", True),
    "ByContext": ("self and more", True),
    "ByHandlers": ("in an array", True),
    "ByGenericClosure<String>": ("generic", True),
    "ByOther": ("another of the class", False),
    "ByRival": ("self is weak already", False),
    "ByVariable": ("a variable", False),
}


class Plain(Planted, ProgramTest):
    program = Swift("cycles")

    def test_advice_names_the_closures_line(self):
        fixes = {group["class"]: group["fix"] for group in self.json("leaks")["groups"]}
        for name, (comment, _) in CLOSURES.items():
            self.assertIn(f"the closure at {place_of(comment)}", fixes[f"App.{name}"])
        self.assertNotIn("self", fixes["App.ByRival"] + fixes["App.ByVariable"])
        self.assertNotIn("add `[weak self]`", fixes["App.ByOther"])
        self.assertIn("replace the implicit closure in App.ByMethod.start", fixes["App.ByMethod"])

    @only_in("live")
    def test_swifts_own_lldb_tells_which_closures_capture_self(self):
        printed = dict(swift_lldb.run(build(self.program), ["run", "continue", "isa leaks --json"]))
        groups = json.loads(printed["isa leaks --json"])["groups"]
        fixes = {group["class"]: group["fix"] for group in groups}
        for name, (comment, is_self) in CLOSURES.items():
            change = "add `[weak self]` to" if is_self else f"capture the {name} weakly in"
            self.assertEqual(fixes[f"App.{name}"], f"{change} the closure at {place_of(comment)}")

    def test_a_closure_is_a_step_of_its_cycle(self):
        groups = self.groups()
        for leader, place in (("BySelf", "action"), ("ByHandlers", "handlers[0]")):
            closure = f"closure at {place_of(CLOSURES[leader][0])}"
            self.assertEqual(
                groups[leader]["cycle"], f"App.{leader}.{place} -> {closure} -> App.{leader}"
            )


class Optimized(Planted, ProgramTest):
    program = Swift("cycles", is_optimized=True)

    def test_advice_names_the_function_of_a_closure_that_was_inlined(self):
        self.assertIn("in closure #1 in App.BySelf.start", self.groups()["BySelf"]["fix"])


class Stripped(Planted, ProgramTest):
    program = Swift("cycles", is_optimized=True, is_stripped=True)

    def test_advice_names_where_the_closure_is_stored(self):
        fix = "capture the BySelf weakly in the closure in `BySelf.action`"
        self.assertEqual(self.groups()["BySelf"]["fix"], fix)


class WithoutReflection(ProgramTest):
    program = Swift("cycles", flags=("-disable-reflection-metadata",))
    checkpoint = "leaked"

    def test_nothing_false_is_said(self):
        self.assertNotIn("Sound", json.dumps(self.json("cycles")["cycles"]))
        found = self.json("leaks")
        self.assertNotIn("Sound", json.dumps([found["classes"], found["perhaps"]]))
        self.assertIn("App.ByEnum", counts(found["classes"]))
        # No leak here is a missing release.
        self.assertEqual({group["cause"] for group in found["groups"]}, {"cycle"})
