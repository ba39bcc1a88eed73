"""Swift's classes and headers, against the program's own answers."""

import lldb
from harness.case import DebuggerTest, ProgramTest, only_in
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]

NAMES = {
    "base": "App.Base",
    "node": "App.Node",
    "padded": "App.Padded",
    "empty": "App.Empty",
    "inner": "App.Outer.Inner",
    "hidden": "App.Hidden",
    "of_int": "App.Observable<Int>",
    "of_point": "App.Observable<App.Point>",
    "of_table": "App.Observable<[String: App.Node]>",
    "counter": "App.Counter",
    "single": "App.Single<String, App.Base?>",
    "resilient": "App.Resilient",
    "account": "App.Account",
    "shared": "App.Payload",
}


class Shared:
    """What holds however the program is built."""

    def test_each_object_has_its_class(self):
        for label, name in NAMES.items():
            expected = {"address": self.answers[label]["metadata"], "name": name}
            self.assertEqual(self.json(f"decode {self.address(label)}")["class"], expected)

    def test_each_class_is_found_by_name_and_by_metadata(self):
        for label, name in NAMES.items():
            metadata = self.answers[label]["metadata"]
            # Swift prints a private class with the address of its context.
            printed = name if label == "hidden" else self.answers[label]["name"]
            for typed in (name, name.replace("App.", "").replace(" ", ""), printed, metadata):
                self.assertEqual(self.json(f"class {typed}")["class"]["address"], metadata, typed)

    def offsets(self, label):
        return [int(offset) for offset in self.answers[label]["offsets"].split() if offset != "0"]

    def test_sizes_and_offsets_are_the_runtimes(self):
        for label in NAMES:
            answer, layout = self.answers[label], self.json(f"layout {self.address(label)}")
            self.assertEqual(layout["instance_size"], -(-answer["size"] // 8) * 8, label)
            offsets = self.offsets(label)
            self.assertEqual([ivar["offset"] for ivar in layout["ivars"]], offsets, label)

    def test_counts_are_the_runtimes(self):
        for label in [*NAMES, "ghost", "weak_ghost"]:
            answer = self.answers[label]
            for command in ("refcount", "decode"):
                counts = self.json(f"{command} {self.address(label)}")["swift"]
                # The runtime's function adds 1 to the stored count even after deinit.
                strong = 0 if "ghost" in label else answer["retain_count"]
                self.assert_has(counts, strong=strong, unowned=answer["unowned"])
                if counts["side_entry"]:
                    self.assertEqual(counts["weak"], answer["weak"], label)

    def test_what_is_no_instance_of_a_class(self):
        for label in ("context", "error", "task", "box"):
            found = self.json(f"refcount {self.address(label)}")
            self.assertEqual(found["class"]["name"], f"Swift {label}")
            self.error(f"layout {self.address(label)}", "no class to give its layout")


class Plain(Shared, ProgramTest):
    program = Swift("classes")

    def fields(self, name):
        layout = self.json(f"layout {name}")
        return {
            ivar["name"]: (ivar["type"], ivar["size"], ivar.get("strength"))
            for ivar in layout["ivars"] + layout["unplaced_ivars"]
        }

    def test_names_types_and_strengths(self):
        expected = {
            "flag": ("Bool", 1, None),
            "id": ("Int", 8, None),
            "tiny": ("UInt8", 1, None),
            "next": ("App.Node?", 8, "strong"),
            "delegate": ("App.Delegate?", 16, "weak"),
            "parent": ("App.Base", 8, "unowned"),
            "unchecked": ("App.Base", 8, "unretained"),
            "title": ("String", 16, None),
            "origin": ("App.Point", 16, None),
            "nothing": ("App.Nothing", 0, None),
            "action": ("(() -> Void)?", 16, "strong"),
            "items": ("[Int]", 8, "strong"),
            "late": ("App.Base?", 8, "strong"),
        }
        self.assertEqual(self.fields("Node"), expected)

    def test_generic_fields_have_their_arguments(self):
        self.assertEqual(self.fields("Observable<Point>")["value"], ("App.Point", 16, None))
        self.assertEqual(self.fields("Counter")["value"], ("Int", 8, None))
        self.assertEqual(self.fields("Single")["table"], ("[String: App.Base?]", 8, "strong"))
        self.assertEqual(self.json("class Counter")["superclasses"], ["App.Observable<Int>"])

    def test_an_actor(self):
        self.assert_has(
            self.fields("Account"), balance=("Int", 8, None), owner=("App.Base?", 8, "strong")
        )

    def test_a_better_order(self):
        self.assert_has(self.json("layout Padded"), used=43, best_order=list("bdface"))

    def test_a_class_that_the_runtime_has_yet_to_complete(self):
        layout = self.json("layout Dormant")
        self.assert_has(layout, provisional=True, ivars=[])
        self.assertEqual([ivar["name"] for ivar in layout["unplaced_ivars"]], ["step"])
        self.assertIsNone(self.json("class Dormant")["instance_size"])

    def test_spellings(self):
        for typed in ("Observable< Swift.Int >", "App.Observable<Int>.self", "'Observable<Int>'"):
            self.assertEqual(self.json(f"layout {typed}")["class"]["name"], NAMES["of_int"])
        self.assertEqual(self.json("layout Inner")["class"]["name"], NAMES["inner"])
        self.error("layout Observable", "3 classes fit", r"App\.Observable<Int>")
        self.error("layout Observable<Bool>", "no class named")
        self.error("layout Latent", "only once the program has used it")
        self.error("layout servable<Int>", "no class named")

    def test_a_struct_or_an_enum_is_said_to_be_one(self):
        self.error("layout Point", r"App\.Point is a struct")
        self.error("layout App.Outer", r"App\.Outer is an enum")
        self.error("layout Other.Point", "no class named")

    def test_the_listing(self):
        listed = self.json("classes App.*")
        others = {"Dormant", "Unused", "Ghost", "Haunted", "Watcher"}
        expected = {*NAMES.values(), *(f"App.{name}" for name in others)}
        self.assertEqual(sorted(row["name"] for row in listed["classes"]), sorted(expected))
        self.assertEqual(
            {row["module"] for row in listed["classes"]}, {self.stopped.executable.name}
        )
        self.assertNotIn("partial", self.json("classes --sort padding"))
        self.assertEqual(len(self.json("classes Observable")["classes"]), 3)
        self.assertEqual(len(self.json("classes Single<String, Base?>")["classes"]), 1)

    def test_the_fields_of_the_count_words(self):
        inline = self.json(f"decode {self.address('node')}")
        self.assert_has(inline["counts"]["fields"], UnownedRefCount=1, IsDeiniting=0, UseSlowRC=0)
        self.assertIsNone(inline["side_entry_counts"])
        moved = self.json(f"decode {self.address('shared')}")
        entry = int(moved["counts"]["fields"]["SideTable"], 16) << 3
        self.assertEqual(hex(entry), moved["swift"]["side_entry"])
        self.assertEqual(
            moved["side_entry_counts"]["fields"]["StrongExtraRefCount"] + 1,
            self.answers["shared"]["retain_count"],
        )
        self.assertRegex(self.text(f"decode {self.address('shared')}"), r"\nweak count +3\n")

    def test_a_deinitialized_object(self):
        for label in ("ghost", "weak_ghost"):
            for command in ("decode", "refcount"):
                self.assertIn("deinitialized", self.text(f"{command} {self.address(label)}"))

    def test_nothing_is_missed_of_libobjc(self):
        runtime = self.json("runtime")
        self.assertIsNone(runtime["libobjc"])
        self.assertRegex(runtime["swift"], r"libswiftCore\.so$")
        self.assert_has(self.json(f"refcount {self.address('node')}"), notes=[], associations=[])

    def test_only_metadata_is_a_class(self):
        metadata = int(self.answers["node"]["metadata"], 16)
        for offset in (*range(-24, 0, 8), *range(8, 128, 8)):
            self.assertIsNone(self.json(f"decode --word {metadata + offset}")["class"]["name"])


class Stripped(Shared, ProgramTest):
    program = Swift("classes", is_optimized=True, is_stripped=True)


@only_in("live")
class WithoutReflection(Shared, ProgramTest):
    program = Swift("classes", flags=("-disable-reflection-metadata",))

    def offsets(self, label):
        """Mirror sees no fields here, so the plain build answers."""
        if not hasattr(self, "plain"):
            self.plain = self.start(Plain.program)
            self.stopped.select()
        return Shared.offsets(self.plain, label)

    def test_a_field_reaches_to_the_next(self):
        layout = self.json("layout Base")
        found = [(ivar["name"], ivar["size"], ivar["type"]) for ivar in layout["ivars"]]
        self.assertEqual(found, [("field0", 8, None), ("field1", 8, None)])
        self.assertIn("includes any padding", layout["notes"][0])


@only_in("live")
class Later(DebuggerTest):
    def test_classes_that_are_made_between_stops(self):
        program = self.start(Swift("classes"), "ready")
        self.error("layout Observable<String>", "no class named")
        self.assertTrue(self.json("layout Dormant")["provisional"])
        program.run_to("later")
        self.error("layout Observable", "5 classes fit")
        for name, label in (("Observable<String>", "of_string"), ("Dormant", "dormant")):
            layout = self.json(f"layout {name}")
            self.assertEqual(layout["class"]["address"], program.answers[label]["metadata"])
            self.assertEqual(
                layout["ivars"][-1]["offset"], int(program.answers[label]["offsets"].split()[-1])
            )


@only_in("live")
class Damage(DebuggerTest):
    def test_metadata_with_an_impossible_field_is_no_class(self):
        program = self.start(Swift("classes"), "ready")
        node, metadata = (int(program.answers["node"][key], 16) for key in ("address", "metadata"))
        context = self.json(f"decode {program.answers['context']['address']}")["class"]["address"]
        for offset, word, reason in (
            (-16, metadata, "destructor is not code"),
            (0, 0x200, "kind is not that of an object"),
            (8, metadata, "its own superclass"),
            (8, int(context, 16), "cannot inherit"),
            (16, 0, "flags"),
            (24, 7 << 32 | 8, "instance size"),
            (24, 7 << 32 | 24, "cannot inherit"),
            (32, 0, "own size"),
            (40, node, "descriptor .* is in no image"),
        ):
            original = program.process.ReadPointerFromMemory(metadata + offset, lldb.SBError())
            self.command(f"memory write -s 8 {metadata + offset} {word:#x}")
            self.error(f"decode {node}", reason)
            self.command(f"memory write -s 8 {metadata + offset} {original:#x}")
        self.assertEqual(self.json(f"decode {node}")["class"]["name"], "App.Node")

    def test_a_damaged_cache_makes_the_listing_partial(self):
        program = self.start(Swift("classes"), "ready")
        field = int(self.json("class Observable<Int>")["descriptor"], 16) + 44
        offset = program.process.ReadMemory(field, 4, lldb.SBError())
        cache = field + int.from_bytes(offset, "little", signed=True)
        self.command(f"memory write -s 4 {cache + 4} 0xffffffff")
        listed = self.json("classes App.*")
        self.assertTrue(listed["partial"])
        self.assertIn("App.Single<String, App.Base?>", [row["name"] for row in listed["classes"]])


class WithObjectiveC(ProgramTest):
    program = Swift("mixed")

    def test_the_fields_of_a_subclass_of_nsobject_agree_with_its_ivars(self):
        ivars = self.json("layout Sound")["ivars"]
        self.assertEqual(
            [(ivar["name"], ivar["type"], ivar["size"], ivar["strength"]) for ivar in ivars],
            [
                ("child", "App.WeakChild?", 8, "strong"),
                ("presenter", "Presenter?", 8, "strong"),
                ("action", "(() -> Void)?", 16, "strong"),
                ("title", "String", 16, None),
                ("runs", "Int", 8, None),
            ],
        )

    def test_a_native_object_has_an_isa_and_swifts_counts(self):
        decoded = self.json(f"decode {self.address('native')}")
        self.assertEqual(decoded["class"]["mangled_name"], "_TtC3App6Native")
        self.assertEqual(decoded["swift"]["strong"], self.answers["native"]["retain_count"])
