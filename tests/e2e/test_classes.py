"""`isa class`, `isa layout` and `isa classes` against the runtime's own answers."""

import re
import unittest

from harness.case import DebuggerTest, ProgramTest, only_in
from harness.config import MACOS, config
from harness.programs import build

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]

ANSWERED = ["Person", "Wasteful", "Thrifty", "Flags", "Large", "Made", "NSObject"]


def rows(entries, *keys):
    return sorted([entry[key] for key in keys] for entry in entries)


class Classes(ProgramTest):
    program = "classes"

    def test_class_agrees_with_the_runtime(self):
        for name in ANSWERED:
            with self.subTest(name):
                found, answer = self.json(f"class {name}"), self.answers[name]
                self.assert_has(
                    found,
                    **{"class": {"address": answer["class_address"], "name": name}},
                    metaclass={"address": answer["metaclass"], "name": name},
                    superclasses=answer["superclasses"],
                    instance_size=answer["instance_size"],
                    realized=True,
                    notes=[],
                )
                for key in ("methods", "class_methods"):
                    methods = rows(found[key], "selector", "types", "imp")
                    self.assertEqual(methods, sorted(answer[key]))
                for key in ("properties", "class_properties"):
                    self.assertEqual(rows(found[key], "name", "attributes"), sorted(answer[key]))
                self.assertEqual(sorted(found["protocols"]), sorted(answer["protocols"]))
                own = [ivar for ivar in answer["ivars"] if ivar["owner"] == name]
                keys = ("name", "offset", "encoding")
                self.assertEqual(rows(found["ivars"], *keys), rows(own, *keys))

    def test_layout_agrees_with_the_runtime(self):
        for name in ANSWERED:
            found, answer = self.json(f"layout {name}"), self.answers[name]
            self.assertEqual(found["instance_size"], answer["instance_size"])
            keys = ("offset", "name", "owner")
            self.assertEqual(rows(found["ivars"], *keys), rows(answer["ivars"], *keys))

    def test_a_category_overrides_its_class(self):
        labels = [m for m in self.json("class Person")["methods"] if m["selector"] == "label"]
        self.assertEqual(
            rows(labels, "overridden", "origin", "category", "symbol"),
            [
                [False, "category", "Manners", "-[Person(Manners) label]"],
                [True, "class", None, "-[Person label]"],
            ],
        )

    def test_cache_and_flags(self):
        person = self.json("class Person")
        cache = person["cache"]
        self.assertTrue(0 < cache["occupied"] <= cache["capacity"] <= 16, cache)
        self.assertEqual(cache["fast_alloc_size"], 32)
        self.assertIn("HAS_CXX_DTOR", cache["flags"])
        self.assertNotIn("META", cache["flags"])
        self.assertIn("REALIZED", person["rw"]["flags"])
        self.assertIn("IS_ARC", person["ro"]["flags"])
        meta = self.json(f"class {person['metaclass']['address']}")
        self.assertTrue(meta["is_metaclass"])
        self.assertIn("META", meta["cache"]["flags"])
        self.assertIn("INITIALIZED", meta["rw"]["flags"])
        self.error(f"layout {person['metaclass']['address']}", "metaclass of Person")

    def test_interface_reads_as_source(self):
        shown = self.text("class Person")
        for line in (
            "@interface Person : NSObject <Named> {",
            "@property (nonatomic, weak) Person *partner;",
            "@property (class, readonly) int population;",
            "- (double)moveBy:(double)arg1 times:(unsigned int)arg2;",
            "@interface Person (Manners) <Greeting>",
            "+ (id)host;",
        ):
            self.assertIn("\n" + line, shown)
        self.assertIn("// added at run time", self.text("class Made"))

    def test_text_fits(self):
        commands = [f"{command} {name}" for command in ("class", "layout") for name in ANSWERED]
        for command in [*commands, "classes", "classes --sort padding"]:
            self.assertLessEqual(max(map(len, self.text(command).splitlines())), 100, command)

    def test_the_suggested_order_is_what_the_compiler_makes_of_it(self):
        wasteful, thrifty = self.json("layout Wasteful"), self.json("layout Thrifty")
        large, small = (72, 56) if wasteful["zone"] == "glibc" else (64, 48)
        self.assert_has(
            wasteful, used=37, malloc_size=large, best_malloc_size=small, reordered=False
        )
        self.assertEqual(wasteful["best_order"], [ivar["name"] for ivar in thrifty["ivars"]])
        self.assert_has(thrifty, malloc_size=small, best_malloc_size=small, best_order=None)
        self.assert_has(self.json("layout Flags"), malloc_size=large, best_malloc_size=small)

    def test_declaration_order(self):
        person = self.json("layout Person")
        self.assertTrue(person["reordered"])
        order = [name for _, name in rows(person["ivars"], "declared", "property")]
        self.assertEqual(order, ["name", "age", "partner", "adult"])

    def test_byte_map(self):
        self.assertRegex(self.text("layout Person"), r"######## a\.{3}bbbb c{8} d{8}( ~{8})?\n")

    def test_every_way_to_name_a_class(self):
        address, person = self.answers["Person"]["class_address"], self.address("person")
        spellings = ["Person", "'Person'", "Person *", "[Person class]", "Person.self", address]
        spellings += [
            "person",
            "person.partner",
            person,
            f"<Person: {person}>",
            "Person,",
            '@"Person"',
        ]
        for spelling in spellings:
            self.assertEqual(self.json(f"layout {spelling}")["class"]["address"], address, spelling)

    def test_a_property_leads_to_its_real_ivar(self):
        decoded = self.json("decode person.name")
        self.assertEqual(decoded["class"]["name"], "Thrifty")
        self.assertIn("_fullName", decoded["notes"][0])

    def test_bad_names(self):
        self.error("class Persn", "no class named 'Persn'", "did you mean Person")
        self.error("layout wasteful", "did you mean Wasteful")
        self.error("class", "name a class")
        self.error("class nil", "nil")
        self.error("class 0x10", "cannot read")
        self.error("classes --module clases", "did you mean classes")
        self.error("classes --sort colour", "padding")

    def test_each_class_is_listed_once(self):
        listed = self.json("classes")["classes"]
        names = [entry["name"] for entry in listed]
        self.assertEqual(names, sorted(set(names)))
        by_name = dict(zip(names, listed))
        for name in ANSWERED:
            answer = self.answers[name]
            self.assert_has(
                by_name[name],
                address=answer["class_address"],
                instance_size=answer["instance_size"],
                superclass=(answer["superclasses"] or [None])[0],
            )
        self.assert_has(by_name["Unused"], realized=False, module="classes")
        self.assert_has(by_name["Made"], realized=True, module=None)
        unregistered = self.answers["Unregistered"]["class_address"]
        self.assertEqual(by_name["Unregistered"]["address"], unregistered)

    def test_filters_and_orders(self):
        def names(arguments):
            return [entry["name"] for entry in self.json(f"classes {arguments}")["classes"]]

        self.assertEqual(names("*ful"), ["Wasteful"])
        self.assertEqual(names("NSObject --module libobjc"), ["NSObject"])
        self.assertEqual(names("NSObject --module classes"), [])
        self.assertEqual(names("--module classes --sort size")[:3], ["Large", "Unused", "Flags"])
        by_padding = self.json("classes --module classes --sort padding")["classes"]
        paddings = [entry["padding"] for entry in by_padding]
        self.assertEqual(paddings, sorted(paddings, reverse=True))
        for entry in by_padding:
            layout = self.json(f"layout {entry['name']}")
            self.assertEqual(entry["padding"], layout["instance_size"] - layout["used"])


class Changes(DebuggerTest):
    def test_answers_follow_the_process(self):
        program = self.start("classes")
        self.assertEqual(self.json("class Made")["superclasses"][0], "Person")
        self.error("class Later", "no class named")
        before, layout = self.json("class Unused"), self.json("layout Unused")
        listed = self.json("classes Unused")["classes"]
        self.assert_has(before, realized=False, rw=None)
        strengths = [ivar.get("strength") for ivar in before["ivars"]]
        self.assertEqual(strengths, [None, "weak", "strong", "unretained"])
        self.assertFalse(before["categories"][0]["attached"])

        program.run_to("changed")
        answer = program.answers["Unused"]
        self.assertTrue(self.json("class Unused")["realized"])
        self.assertEqual(
            rows(before["methods"], "selector", "types", "imp"), sorted(answer["methods"])
        )
        self.assertEqual(
            rows(layout["ivars"], "name", "offset"), rows(answer["ivars"], "name", "offset")
        )
        self.assertEqual(before["ivars"][-1]["final_offset"], layout["ivars"][-1]["offset"])
        self.assertEqual(layout["instance_size"], answer["instance_size"])
        self.assertEqual(listed[0]["instance_size"], answer["instance_size"])
        if program.answers["runtime"]["can_dispose"]:
            self.error("class Made", "no class named")
        later = program.answers["Later"]["class_address"]
        self.assertEqual(self.json("class Later")["class"]["address"], later)

        program.launch()
        self.error("class Later", "no class named")

    @only_in("live")
    def test_a_renamed_class_is_not_found_under_its_old_name(self):
        self.start("classes")
        ro = int(self.json("class Made")["ro"]["address"], 16)
        name = re.search(r": (0x\w+)", self.command(f"x/1gx {ro + 24}"))[1]
        self.command(f"memory write {name} {ord('F'):x}")
        self.error("class Made", "did you mean Fade")

    @only_in("live")
    def test_no_process(self):
        self.command(f'target create "{build("classes")}"')
        self.addCleanup(self.command, "target delete")
        for command in ("class Person", "layout Person", "classes"):
            self.error(command, "final only once the program runs")


@unittest.skipIf(MACOS, "the program is written in ELF assembly")
class Preattached(DebuggerTest):
    def imps(self):
        found = self.json("class Cached")
        return {method["selector"]: method["imp"] for method in found["methods"]}, found["notes"]

    def test_small_lists_in_a_list_of_lists(self):
        program = self.start("preattached")
        if program.checkpoint == "unsupported":
            self.skipTest("this runtime has no lists of lists")
        self.assertEqual(self.imps()[0], program.answers["realized"])
        self.assertEqual(set(program.answers["realized"]), {"own", "loaded"})

        program.run_to("changed")
        (imps, notes), expected = self.imps(), program.answers["changed"]
        self.assertNotEqual(expected["own"], program.answers["realized"]["own"])
        if not program.has_local_symbols():
            expected["own"] = program.answers["realized"]["own"]
            self.assertIn("original IMP", notes[0])
        self.assertEqual(imps, expected)


@unittest.skipIf(MACOS, "Apple's linker needs a library that defines the weak-linked classes")
class Disowned(ProgramTest):
    program = "disowned"
    names = ("Orphan", "OrphanChild", "Rootless")

    def test_the_runtime_agrees(self):
        self.assertEqual({self.answers[name]["found"] for name in self.names}, {"0x0"})
        self.assertEqual(self.answers["Orphan"]["referenced"], "0x0")

    def test_the_list(self):
        listed = self.json("classes --sort padding")
        self.assertNotIn("partial", listed)
        rows = {row["name"]: row for row in listed["classes"] if row.get("disowned")}
        self.assertCountEqual(rows, self.names)
        for row in rows.values():
            self.assert_has(row, instance_size=None, padding=None)
        self.assertRegex(self.text("classes Orphan"), r"\?  Orphan +\(disowned\)")

    def test_each_command(self):
        for name in self.names:
            for command in ("class", "layout"):
                found = self.json(f"{command} {name}")
                self.assert_has(found["class"], name=name, disowned=True)
                self.assertIsNone(found["instance_size"])
            commands = ["class", "layout", "decode", "dump", "refcount"]
            for command in commands + ["heap"] * (config().environment == "live"):
                with self.subTest(name=name, command=command):
                    shown = self.text(f"{command} {found['class']['address']}")
                    self.assertIn(f"the runtime has disowned {name}", shown)
                    self.assertNotRegex(shown, "padding|unrealized|root|once the class")

    def test_a_root_class_is_not_disowned(self):
        self.assertNotIn("disowned", self.text("class UnusedRoot").replace("in disowned", ""))


class Stubs(DebuggerTest):
    def test_before_and_after_swift_makes_the_class(self):
        program = self.start("class_stub", "stub")
        stub = program.answers["stub"]["address"]
        (row,) = self.json("classes Resilient")["classes"]
        self.assert_has(row, address=stub, stub=True, instance_size=None)
        for name in ("Resilient", stub):
            self.error(f"class {name}", "stub of the Swift class Resilient", "Extras")

        program.run_to("made")
        made = program.answers["class"]
        (row,) = self.json("classes Resilient")["classes"]
        self.assert_has(row, address=made["address"], stub="<absent>")
        found = self.json("class Resilient")
        self.assertEqual([category["name"] for category in found["categories"]], ["Extras"])
        self.assert_has(found["methods"][0], selector="extra", imp=made["extra"], category="Extras")
        self.assert_has(found["class_methods"][0], selector="classExtra", category="Extras")
