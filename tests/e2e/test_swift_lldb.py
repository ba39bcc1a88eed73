"""The plugin in Swift's own LLDB, which is what Xcode ships and alone reads Swift's variables."""

import json
import re
import unittest
from pathlib import Path

from harness import swift_lldb
from harness.config import config
from harness.programs import Swift, build, parse_answers
from swift_paths import PROPERTIES, REFUSALS

ENVIRONMENTS = ["live"]

SAME_AS_LOCAL = """
    local optional optional! implicit twice aliased weakUser weakListener unownedUser listener
    object any anyPair.user both array[0] nested[1][0] slice[2] dictionary["key"]
    localPair.user maybePair?.user single.user tagged.value localTuple.first localTuple.0
    localRoute.profile labelled.single.user result.success unmanaged pointer
    typedPointer.pointee.user wrapped inner.user secret.user
""".split()

# At each checkpoint, in the program's order: the tag of the object that each path leads to.
PATHS = {
    "method": {
        **{path: "local" for path in SAME_AS_LOCAL},
        **{f"self.{path}": tag for path, tag in PROPERTIES.items()},
        **{path: tag for path, tag in PROPERTIES.items() if not path.startswith("boss")},
        "self": "screen",
        "argument": "argument",
        "changed": "changed",
        "changedPair.user": "changedPair.user",
        "variable": "variable",
        "boxed": "boxed",
        "lazyLocal": "lazyLocal",
        "action.capture1": "local",
        "admin.deputy": "deputy",
        "weakUser?.owner": "local.owner",
        "optional!.owner": "local.owner",
        "none": None,
        "weakNone": None,
        "weakGone": None,
        "shared.owner": "shared.owner",
        "App.shared": "shared",
        "Registry.first": "Registry.first",
        "Registry.Inner.first": "Registry.Inner.first",
        """'dictionary["admin"]'""": "admin",
    },
    "closure": {
        "self": "screen",
        "self?.user": "user",
        "constant": "constant",
        "mutable": "mutable",
        "other": "other",
    },
    "guarded": {"self": "screen", "items[0]": "items0"},
    "nonescaping": {"mutable": "constant", "$0": "other", "delegate": "delegate"},
    "struct": {"self.user": "changedPair.user", "user": "changedPair.user"},
    "mutating": {"user": "changedPair.user"},
    "protocol": {"self.user": "changedPair.user"},
    "generic class": {"extra.user": "changedPair.user", "value.user": "holder.user"},
    "generic": {
        **{path: "value" for path in ("value", "values[0]", "maybe", "tagged.value")},
        "shape.user": "generic.user",
        "object": "object",
        "element": "element",
        "plain": "plain",
    },
    "async": {
        "user": "worker.user",
        "argument": "async.argument",
        "generic.user": "async.generic",
        "before": "before",
        "weakBefore": "before",
        "after": "after",
        "changing.user": "changing.user",
    },
}

# At the first checkpoint.
ERRORS = {
    **{f"self.{path}": pattern for path, pattern in REFUSALS.items()},
    "computed": "no variable named 'computed'.*a computed property has no storage",
    "boss": "could mean self.boss or the local _boss",
    "never": "never is lazy",
    "locl": "did you mean local",
    "lazyLocl": "did you mean lazyLocal",
    "delegat": "did you mean delegate",
    "first": r"did you mean App\.Registry\.",
    "Registry.never": "not initialized yet",
    "none?.owner": "none is nil, so it has no property 'owner'",
    "weakGone!.owner": "weakGone is nil .*deinitialized",
    "action.capture9": "did you mean capture0",
    "number": r"number is a struct \(Int\), not an object",
    "localPair": r"localPair is a struct \(App\.Pair\)",
    "home.home": "has no payload",
    "slice[0]": r"the indices of slice are 1\.\.<3",
    "set[0]": "not an array or a dictionary",
    "dictionary[admin]": "admin is a variable here",
    "$R8": r"there is no result \$R8",
}

COMMANDS = {
    "method": [
        "dump self",
        "refcount variable",
        "owners variable",
        "owners items[0]",
        "leaks",
        "decode text",
        "trace start variable",
    ],
    "closure": ["trace report", "trace clear"],
    "async": ["decode task"],
}

NEW_OBJECT = "expr -l swift -- ManagedBuffer<Int, Int>.create(minimumCapacity: 1) { _ in 0 }"


def script(folder):
    """The commands for one run through every checkpoint."""
    yield f'log enable --file "{folder}/types" lldb types'
    yield f'process launch --stdout "{folder}/output"'
    for checkpoint, paths in PATHS.items():
        yield "up"
        yield f'log enable --append --file "{folder}/packets" gdb-remote packets'
        yield from (f"isa decode {path} --json" for path in paths)
        if checkpoint == "method":
            yield from (f"isa decode {path}" for path in ERRORS)
        yield from (f"isa {command} --json" for command in COMMANDS.get(checkpoint, []))
        yield "log disable gdb-remote packets"
        if checkpoint != "async":
            yield "continue"
    yield "log disable lldb types"
    yield "down"
    yield f'log enable --file "{folder}/types of an expression" lldb types'
    yield NEW_OBJECT
    yield "isa decode $R0 --json"


class SwiftLLDB(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(config().scratch)
        checkpoints, cls.printed, checkpoint = iter(PATHS), {}, None
        for command, text in swift_lldb.run(build(Swift("frames")), script(cls.folder)):
            if command == "up":
                checkpoint = next(checkpoints)
            cls.printed[checkpoint, command] = text
        cls.answers, _ = parse_answers((cls.folder / "output").read_text("utf-8"))

    def json(self, arguments, checkpoint="method"):
        text = self.printed[checkpoint, f"isa {arguments} --json"]
        self.assertRegex(text, r"^\{")
        return json.loads(text)

    def address(self, tag):
        return self.answers[tag]["address"]

    def test_each_path_leads_to_its_object(self):
        for checkpoint, paths in PATHS.items():
            for path, tag in paths.items():
                with self.subTest(checkpoint=checkpoint, path=path):
                    found = self.json(f"decode {path}", checkpoint)
                    if tag:
                        self.assertEqual(found["object"], self.address(tag))
                    else:
                        self.assertEqual(found["kind"], "nil")

    def test_a_path_that_leads_to_no_object_says_why(self):
        for path, pattern in ERRORS.items():
            with self.subTest(path):
                text = self.printed["method", f"isa decode {path}"].strip()
                self.assertRegex(text, f"^error: .*{pattern}")

    def test_the_result_of_an_expression(self):
        printed = re.search(r"\$R0 = (0x\w+)", self.printed["async", NEW_OBJECT])
        self.assertEqual(int(self.json("decode $R0", "async")["object"], 16), int(printed[1], 16))

    def test_a_value_names_its_heap_object(self):
        self.assertIn("task", self.json("decode task", "async")["class"]["name"])
        self.assertIn("__StringStorage", self.json("decode text")["class"]["name"])

    def test_dump(self):
        self.assertIn(self.address("delegate"), json.dumps(self.json("dump self")))

    def test_refcount(self):
        self.assertEqual(self.json("refcount variable")["retain_count"], 1)

    def test_owners(self):
        (owner,) = self.json("owners items[0]")["owners"]
        self.assertEqual(owner["name"], "[0]")
        (owner,) = self.json("owners variable")["owners"]
        self.assertEqual((owner["kind"], owner["name"]), ("stack", "variable"))

    def test_leaks(self):
        (group,) = self.json("leaks")["groups"]
        self.assertEqual(group["examples"], [self.address("leaked")])

    def test_trace(self):
        (trace,) = self.json("trace report", "closure")["traces"]
        self.assertEqual(trace["object"], self.address("variable"))
        self.assertEqual((trace["state"], trace["releases"]), ("deallocated", 1))

    def test_the_compiler_is_never_loaded(self):
        log = (self.folder / "types").read_text("utf-8", "replace")
        self.assertEqual(re.findall("SwiftASTContext.*", log)[:3], [])
        log = (self.folder / "types of an expression").read_text("utf-8", "replace")
        self.assertTrue("SwiftASTContext" in log, "the log does not show when it is loaded")

    def test_nothing_runs_and_nothing_is_written(self):
        log = (self.folder / "packets").read_text("utf-8", "replace")
        log = re.sub(r"history\[.*", "", log)  # packets from before the log was turned on
        sent = set(re.findall(r"send packet: \$(vCont|_M|[A-Za-z])", log))
        self.assertIn("x", sent)
        self.assertEqual(sent & {"vCont", "c", "C", "s", "S", "M", "X", "_M", "P", "G"}, set())
