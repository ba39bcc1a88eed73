"""Each kind of object that Swift puts on the heap: what it holds, and what it is said to be."""

from harness.case import ProgramTest, only_in
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]


class Objects:
    def items(self, *strengths):
        """The labels and addresses of the program's items that are held in one of these ways."""
        found = [
            (k, v["address"]) for k, v in self.answers.items() if v.get("strength") in strengths
        ]
        self.assertTrue(found)
        return found

    def owners(self, address):
        """The report, and its owners without the program's list of all items."""
        report = self.json(f"owners {address}")
        keeper = self.answers["items"]["storage"]
        return report, [o for o in report["owners"] if o["holder"] != keeper]

    def field(self, label, name):
        ivars = self.json(f"dump {self.address(label)}")["ivars"]
        return next(ivar for ivar in ivars if ivar["name"] == name)

    def test_strong_references_explain_each_count(self):
        for label, address in self.items("strong"):
            report, owners = self.owners(address)
            self.assertIn("strong", {o["strength"] for o in owners}, label)
            self.assertEqual(report["unexplained"], 0, label)

    def test_weak_and_unowned_references_hold_nothing(self):
        for label, address in self.items("weak", "unowned"):
            report, owners = self.owners(address)
            strengths = [o["strength"] for o in owners if o["strength"] != "unknown"]
            self.assertEqual(strengths, [self.answers[label]["strength"]], label)
            self.assertEqual(report["unexplained"], 0, label)

    def test_stale_slots_hold_nothing(self):
        for label, address in self.items("none"):
            report, owners = self.owners(address)
            kinds = {o["kind"] for o in owners}
            self.assertLessEqual(kinds, {"buffer", "stack", "register", "global"}, label)
            self.assertEqual(report["unexplained"], 0, label)

    def test_what_nothing_describes_is_of_unknown_strength(self):
        for label, address in self.items("unknown"):
            report, owners = self.owners(address)
            self.assertEqual({o["strength"] for o in owners}, {"unknown"}, label)
            self.assertEqual(report["unexplained"], 1, label)

    def test_slots_have_names(self):
        names = {
            "named": '["avatar"]',
            "records": "[0].item",
            "set": "member",
            "returned": "result.item",
        }
        for label, address in self.items("strong"):
            expected = names.pop(label.rpartition(" ")[0], None)
            if expected:
                self.assertIn(expected, [o["name"] for o in self.owners(address)[1]])
        self.assertEqual(names, {})

    def test_nothing_is_leaked(self):
        # Among it are a string's breadcrumbs, a task that nothing holds, and finished tasks' slabs.
        self.assert_has(self.json("leaks"), groups=[], perhaps=[])

    def test_captures_after_generic_bindings(self):
        first, second = (a for k, a in self.items("strong") if k.rpartition(" ")[0] == "generic")
        captures = self.field("generic", "action")["value"]["captures"]
        self.assertIn(3, captures)
        self.assertIn({"item": first}, captures)
        self.assertIn({"a": 1, "b": 2, "c": 3, "item": second}, captures)

    def test_a_side_entry_is_said_to_be_one(self):
        live, freed = (self.answers[label]["entry"] for label in ("live", "freed"))
        self.error(f"dump {live}", f"side entry of the App.Item at {self.address('live')}")
        self.error(f"dump {freed}", "side entry .* has been freed")

    def test_metadata_is_said_to_be_that(self):
        self.error(f"dump {self.answers['Item']['metadata']}", "metadata of the class App.Item")

    def test_deinit_that_has_ended_and_deinit_that_goes_on(self):
        ghost = self.json(f"refcount {self.address('ghost')}")
        self.assertEqual(ghost["retain_count"], 0)
        self.assertIn("the object is deinitialized", ghost["notes"][0])
        dying = self.json(f"refcount {self.address('dying')}")
        self.assertIn("the object is inside its deinit", dying["notes"])


class NamedClosures(Objects):
    CLOSURES = (
        ("captures", "action", "closure #1 in App.contexts"),
        ("only", "action", "closure #2 in App.contexts"),
        ("weak", "action", "closure #3 in App.contexts"),
        ("wrapped", "actions", "closure #6 in App.contexts"),
        ("async", "later", "closure #7 in App.contexts"),
        ("bound", "action", "implicit closure #2 in implicit closure #1 in App.contexts"),
    )

    def closure(self, label, name):
        value = self.field(label, name)["value"]
        return value[0] if isinstance(value, list) else value

    def test_closures_are_named_past_forwarders_and_thunks(self):
        for label, name, function in self.CLOSURES:
            self.assertEqual(self.closure(label, name)["function"], function)

    def test_no_closure_has_a_wrong_line(self):
        for label, name, _ in self.CLOSURES:
            line = self.closure(label, name).get("line")
            self.assertIn(line, (None, self.answers[label].get("line")), label)


class Plain(NamedClosures, ProgramTest):
    program = Swift("objects")

    def test_each_written_closure_has_its_line(self):
        for label, name, _ in self.CLOSURES[:-1]:
            line = self.answers[label]["line"]
            self.assert_has(self.closure(label, name), file="objects.swift", line=line)


class Optimized(NamedClosures, ProgramTest):
    program = Swift("objects", is_optimized=True)


class Stripped(Objects, ProgramTest):
    program = Swift("objects", is_optimized=True, is_stripped=True)


class WithoutReflection(ProgramTest):
    program = Swift("objects", flags=("-disable-reflection-metadata",))

    def test_captures_are_of_unknown_strength_and_nothing_is_leaked(self):
        owners = self.json(f"owners {self.address('captures 0')}")["owners"]
        in_context = [o["strength"] for o in owners if o["kind"] in ("closure", "box")]
        self.assertEqual(in_context, ["unknown"])
        self.assertEqual(self.json("leaks")["groups"], [])


@only_in("live")
class Damaged(ProgramTest):
    program = Swift("objects")

    def test_storage_that_does_not_fit_its_block_holds_with_unknown_strength(self):
        for label, offset, word in (
            ("records", 16, 1 << 40),  # the count
            ("named", 32, 20),  # the scale
            ("set", 56, 0),  # the bitmap
        ):
            with self.subTest(label):
                item = next(
                    v["address"]
                    for k, v in self.answers.items()
                    if k.startswith(label) and v.get("strength") == "strong"
                )
                storage = int(self.json(f"dump {self.address(label)}")["words"][2]["value"], 16)
                self.command(f"memory write -s 8 {storage + offset:#x} {word:#x}")
                owners = self.json(f"owners {item}")["owners"]
                held = [o["strength"] for o in owners if o["holder"] == hex(storage)]
                self.assertEqual(held, ["unknown"])
