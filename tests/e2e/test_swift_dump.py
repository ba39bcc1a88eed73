"""Swift's values in `isa dump`. The program's own Mirror is the truth wherever it has an answer."""

import random
import re

import lldb
from harness.case import ProgramTest, only_in
from harness.limits import LIMITS
from harness.programs import Swift
from swift_values import assert_mirrors, by_name, with_mirror

ENVIRONMENTS = ["live", "core"]

MIRRORED = ["numbers", "strings", "shapes", "collections"]


class DumpTest(ProgramTest):
    program = with_mirror("values")

    def ivars(self, label, flags=""):
        return by_name(self.json(f"dump {self.address(label)} {flags}"))

    def shown(self, label, flags=""):
        """The text without its offsets and words, and with single spaces."""
        text = self.text(f"dump {self.address(label)} {flags}")
        return " ".join(re.sub(r"(?m)^\+0x\w+ +0x\w+", "", text).split())

    def assert_shows(self, label, *parts, flags=""):
        shown = self.shown(label, flags)
        for part in parts:
            with self.subTest(part):
                self.assertIn(part, shown)


class Values(DumpTest):
    """These hold however the program was built."""

    def test_fields_agree_with_mirror(self):
        for label in MIRRORED:
            with self.subTest(label):
                assert_mirrors(self, label)

    def test_keys_that_say_more_than_the_value(self):
        strings, shapes = self.ivars("strings"), self.ivars("shapes")
        self.assert_has(strings["small"], text="Lee", type="String")
        self.assert_has(strings["some"], text="here", type="String?")
        self.assertEqual((shapes["color"]["case"], shapes["failed"]["case"]), ("green", "failed"))
        self.assert_has(shapes["twice"], value=None, case="some")
        self.assert_has(shapes["unused"], value=None, state="unset")
        self.assertEqual(shapes["memo"]["details"], [{"path": "memo.total", "state": "unset"}])
        dynamic = dict(any="Int16", inline="App.Point", boxed="App.Person", error="App.Failure")
        self.assertEqual({name: shapes[name]["dynamic_type"] for name in dynamic}, dynamic)
        for name in ("object", "watcher"):
            self.assertEqual(shapes[name]["class"], "App.Leaf")
        collections = self.ivars("collections")
        self.assertEqual(collections["hundred"]["count"], 100)
        types = {part["path"]: part["dynamic_type"] for part in collections["loose"]["details"]}
        self.assert_has(types, **{'loose["count"]': "Int", 'loose["sizes"]': "[Float]"})

    def test_weak_and_unowned_references(self):
        links, target = self.ivars("links"), self.address("target")
        for name, strength in dict(
            strong="strong",
            weakLive="weak",
            delegate="weak",
            unownedLive="unowned",
            unsafe="unretained",
        ).items():
            with self.subTest(name):
                self.assert_has(links[name], value=target, strength=strength)
                self.assertEqual(links[name]["class"], "App.Leaf")
        self.assertEqual(links["unmanaged"]["value"], target)
        for name in ("empty", "weakNil"):
            self.assert_has(links[name], value=None, state="<absent>", bytes="<absent>")
        self.assert_has(links["weakDead"], value=None, state="deinitialized")
        self.assert_has(links["unownedDead"], value=self.address("doomed"), state="deinitialized")
        self.assertEqual(links["thin"]["value"], {"0": "App.Color", "1": 1})

    def test_a_deinitialized_object_has_only_bytes(self):
        direct = self.json(f"dump {self.address('doomed')}")
        self.assertRegex(" ".join(direct["notes"]), "fields of the deinitialized App.Shapes")
        for dump in (direct, self.ivars("links", "--depth 1")["unownedDead"]["object"]):
            self.assertEqual({ivar["value"] for ivar in dump["ivars"]}, {None})
            self.assertTrue(all("bytes" in ivar for ivar in dump["ivars"]))

    def test_captures(self):
        closures, leaf = self.ivars("closures"), self.address("captured")
        self.assertCountEqual(closures["values"]["value"]["captures"], [42, "ccc", leaf])
        self.assertCountEqual(closures["shared"]["value"]["captures"], [42, leaf])
        self.assertEqual(closures["plain"]["value"]["captures"], [])
        self.assertEqual(closures["handlers"]["value"][0]["captures"], [leaf])
        self.assertEqual(closures["onlyArray"]["value"]["captures"], [[42, 1]])
        timeout = {"case": "timeout", "payload": {"seconds": 42}}
        self.assertEqual(closures["onlyError"]["value"]["captures"], [timeout])
        self.assertIsNone(closures["absent"]["value"])
        (captured,) = closures["weakSelf"]["references"]
        self.assert_has(captured, value=self.address("closures"), strength="weak", offset=None)

    def test_a_box_whose_type_is_doubtful_is_not_given_as_a_fact(self):
        counter = self.ivars("closures")["counter"]
        self.assertEqual(counter["value"]["captures"], [None])
        self.assert_has(counter["details"][0], bytes="2b00000000000000", perhaps=43)
        self.assert_shows("closures", "perhaps 43")

    def test_a_closure_that_captures_itself_ends(self):
        (inner,) = self.ivars("closures")["recursive"]["value"]["captures"]
        self.assertIsNone(inner["captures"])

    def test_depth_goes_through_collections_and_closures(self):
        def numbers(ivar):
            return [by_name(to["object"])["number"]["value"] for to in ivar["references"]]

        collections = self.ivars("collections", "--depth 1")
        self.assertEqual(numbers(collections["leaves"]), [10, 11])
        self.assertEqual(numbers(collections["byName"]), [12])
        self.assertEqual(numbers(self.ivars("closures", "--depth 1")["values"]), [30])
        self.assertNotIn("object", self.ivars("collections")["leaves"]["references"][0])
        self.assert_shows("collections", "leaves[1]: 0x", 'byName["first"]: 0x', flags="--depth 1")

    def test_storage_and_contexts_by_themselves(self):
        collections = self.ivars("collections")
        for name in ("hundred", "names", "squares", "colors"):
            with self.subTest(name):
                storage = self.json(f"dump {collections[name]['storage']}")
                self.assertEqual(storage["elements"]["value"], collections[name]["value"])
        self.assertIn("[1, 2, 3]", self.text(f"dump {collections['few']['storage']}"))
        closure = self.ivars("closures")["values"]["value"]
        context = self.json(f"dump {closure['context']}")
        self.assertEqual([ivar["value"] for ivar in context["ivars"]], closure["captures"])


@only_in("live")
class OptimizedAndStripped(Values):
    program = with_mirror("values", is_optimized=True, is_stripped=True)

    def test_a_closure_is_given_by_its_image_and_offset(self):
        closure = self.ivars("closures")["values"]["value"]
        self.assert_has(closure, function=None, file=None, line=None)
        target = self.stopped.target
        header = target.GetModuleAtIndex(0).GetObjectFileHeaderAddress().GetLoadAddress(target)
        offset = int(closure["code"], 16) - header
        self.assert_shows("closures", f"closure at values+{offset:#x}")


@only_in("live")
class Text(DumpTest):
    def test_values_read_as_swift(self):
        self.assert_shows("numbers", "double Double 12.0", "float Float 0.1", "absent Double? nil")
        self.assert_shows("strings", 'small String "Lee"', '"Zoë says 你好')
        self.assert_shows(
            "shapes",
            "Point(x: 1.0, y: -2.5)",
            '(1, "one")',
            "(width: 3.0, isOpen: true)",
            '.failed(code: 404, reason: "not found")',
            ".loaded([1, 2])",
            "Optional(nil)",
            "7 as Int16",
            "App.Point(x: 3.0, y: 4.0)",
            "App.Failure.timeout(seconds: 30)",
            "App.Point.self",
            "Clamped(wrappedValue: 7, limit: 10)",
            "lazy, not set yet",
            'Person name: "Augusta Ada King, Countess of Lovelace" age: 36',
        )
        self.assert_shows("collections", "[[1], [], [2, 3]]", "[1, nil]", '["Lee": 18]', "[:]")
        self.assert_shows("links", "nil (deinitialized) weak", f"App.Leaf {self.address('target')}")

    def test_a_closure_has_its_function_file_and_line(self):
        closures = self.ivars("closures")
        for name, closure in dict(
            values=closures["values"]["value"], handlers=closures["handlers"]["value"][0]
        ).items():
            line = self.answers[name]["line"]
            self.assert_has(closure, file="values.swift", line=line)
            self.assertIn("setUp", closure["function"])
            self.assert_shows("closures", f"at values.swift:{line}")
        self.assert_shows("closures", f"weak App.Closures {self.address('closures')}")

    def test_long_collections_say_how_many_are_left(self):
        self.assert_shows("collections", "100 elements [0] 0, 1, 2", "31 68 more elements (--all)")
        self.assert_shows("collections", "50 pairs", "18 more pairs (--all)")
        self.assertNotIn("more", self.shown("collections", "--all"))
        self.assert_shows("collections", "98, 99", "[39] Point(x: 39.0, y: 0.5)", flags="--all")

    def test_lines_fit_the_terminal_and_stay_text(self):
        self.addCleanup(self.debugger.sb.SetTerminalWidth, 100)
        for width in (40, 80, 120):
            self.debugger.sb.SetTerminalWidth(width)
            for label in (*MIRRORED, "links", "closures", "large"):
                for flags in ("", "--all"):
                    with self.subTest(label, width=width, flags=flags):
                        text = self.text(f"dump {self.address(label)} {flags}")
                        self.assertLessEqual(max(map(len, text.splitlines())), width)
                        self.assertNotRegex(text, "[\0\033\u202e]")

    def test_long_text_and_deep_values_are_cut_and_say_so(self):
        dump = self.json(f"dump {self.address('large')}")
        text = "x" * LIMITS["RM_MAX_TEXT_LENGTH"]
        self.assert_has(by_name(dump)["text"], text=text, text_is_cut=True)
        self.assertTrue(dump["partial"])
        self.assertIn(f"nested more than {LIMITS['RM_MAX_DUMP_NESTING']}", dump["notes"][0])
        self.assertLess(len(self.text(f"dump {self.address('large')}").splitlines()), 50)

    def test_a_tree_with_shared_branches_ends(self):
        text = self.text(f"dump {self.address('shared')}")
        self.assertLess(len(text.splitlines()), 100)
        self.assertIn("left out (--all)", text)


@only_in("live")
class Lifetime(DumpTest):
    def test_init_and_deinit_open_with_a_warning(self):
        self.stopped.run_to("in_deinit")
        dump = f"dump {self.address('building')}"
        self.assertRegex(self.text(dump), "^best guess: .* in its deinit")
        self.assertEqual(self.ivars("building")["second"]["value"], "set")
        self.assertNotIn("guess", self.text(f"dump {self.address('numbers')}"))

        self.stopped.run_to("in_init")
        self.assertRegex(self.text(dump), "^best guess: .* initializer of App.Building")
        self.assertNotIn("guess", self.text(f"dump {self.address('numbers')}"))


@only_in("live")
class Damage(DumpTest):
    def overwrite(self, address, data):
        """Until the test ends."""
        process, error = self.stopped.process, lldb.SBError()
        self.addCleanup(
            process.WriteMemory, address, process.ReadMemory(address, len(data), error), error
        )
        self.assertEqual(process.WriteMemory(address, data, error), len(data))

    def damage(self, label, name, data, offset=0):
        """Returns the field after some of its bytes are overwritten."""
        start = int(self.address(label), 16) + self.ivars(label)[name]["offset"]
        self.overwrite(start + offset, data)
        return self.ivars(label)[name]

    def test_what_does_not_decode_is_bytes_with_a_reason(self):
        wild = (0x1230000).to_bytes(8, "little")
        for label, name, data, offset in [
            ("numbers", "yes", b"\2", 0),
            ("shapes", "color", b"\7", 0),
            ("shapes", "any", wild, 24),
            ("shapes", "type", wild, 0),
            ("shapes", "error", wild, 0),
            ("strings", "built", wild, 8),
            ("strings", "small", bytes(16), 0),
            ("collections", "few", wild, 0),
            ("collections", "ages", wild, 0),
            ("closures", "values", wild, 0),
            ("links", "weakLive", wild, 0),
        ]:
            with self.subTest(name):
                field = self.damage(label, name, data, offset)
                self.assertIsNone(field["value"])
                self.assertIn(data.hex(), field["bytes"])
                self.assert_shows(label, "see note>", f"note: {name}: {field['problem']}")

    def test_a_count_beyond_the_capacity_is_refused(self):
        storage = int(self.ivars("collections")["few"]["storage"], 16)
        self.overwrite(storage + 16, (1 << 40).to_bytes(8, "little"))
        self.assertIn("problem", self.ivars("collections")["few"])

    def test_a_box_that_is_inside_itself_ends(self):
        tree = self.ivars("shapes")["tree"]
        error = lldb.SBError()
        word = self.stopped.process.ReadMemory(
            int(self.address("shapes"), 16) + tree["offset"], 8, error
        )
        box = int.from_bytes(word[:6], "little")
        self.overwrite(box + 16, word)
        (inner,) = self.ivars("shapes")["tree"]["details"]
        self.assert_has(inner, path="tree.pair.0", problem=f"{box:#x} is inside itself")

    def test_words_in_the_wrong_places_leave_the_answer_well_formed(self):
        seeded = random.Random(12)
        labels = [*MIRRORED, "links", "closures"]
        dumps = {label: self.json(f"dump {self.address(label)}") for label in labels}
        words = [int(word["value"], 16) for dump in dumps.values() for word in dump["words"]]
        for label in labels * 10:
            for word in seeded.choices(dumps[label]["words"][2:], k=4):
                data = seeded.choice(words).to_bytes(8, "little")
                self.overwrite(int(self.address(label), 16) + word["offset"], data)
            self.assertEqual(list(self.ivars(label, "--depth 2")), list(by_name(dumps[label])))
            text = self.text(f"dump {self.address(label)} --depth 2")
            self.assertLessEqual(max(map(len, text.splitlines())), 100)
            self.doCleanups()


@only_in("live")
class WithObjectiveC(DumpTest):
    """Darwin's form of a class, and references to Objective-C's objects."""

    program = Swift("mixed")

    def test_a_subclass_of_nsobject(self):
        sound = self.ivars("sound", "--depth 1")
        self.assertEqual(sound["title"]["text"], "a title that is too long to be inline")
        self.assert_has(sound["presenter"], value=self.address("presenter"), strength="strong")
        (captured,) = sound["action"]["references"]
        self.assert_has(captured, value=self.address("sound"), strength="weak", seen=True)
        delegate = by_name(sound["child"]["object"])["delegate"]
        self.assert_has(delegate, value=self.address("sound"), strength="weak")

    def test_a_native_class(self):
        native = self.ivars("native", "--depth 1")
        self.assert_has(native["presenter"], value=self.address("presenter"), strength="weak")
        delegate = by_name(native["child"]["object"])["delegate"]
        self.assert_has(delegate, value=self.address("native"), strength="weak")


@only_in("live")
class WithoutNames(DumpTest):
    program = Swift("profile", flags=("-disable-reflection-names",))

    def test_fields_go_by_position_and_a_case_is_unknown(self):
        name, _, home, state, *_ = self.ivars("profile").values()
        self.assertEqual((name["value"], home["value"]), ("Lee", {"0": 12, "1": 4.5}))
        self.assertEqual(state["value"], {"case": None, "payload": {"code": 404, "reason": "gone"}})
        self.assert_shows("profile", "Point(12.0, 4.5)", ".?(code: 404")


@only_in("live")
class Libraries(DumpTest):
    program = Swift("library_values")

    def test_summaries_are_swifts_own_descriptions(self):
        ivars = self.ivars("library")
        for name in ("date", "id", "none", "tiny", "big", "range", "closed", "wide"):
            self.assert_shows(
                "library", f"{name} {ivars[name]['type']} {self.answers['library'][name]}"
            )

    def test_values(self):
        ivars = self.ivars("library")
        self.assertEqual(ivars["hashables"]["value"], [3, "three", 3.5, [3]])
        self.assertEqual(ivars["vector"]["value"], [1, -2, 3])
        self.assertEqual(ivars["time"]["value"], {"tv_sec": 1, "tv_nsec": 2})
        self.assertEqual(ivars["user"]["value"]["name"], "Lee, from a JSON document")

    def test_an_actor(self):
        store = self.json(f"dump {self.address('store')}")
        self.assertEqual((by_name(store)["names"]["value"], store["notes"]), (["Lee"], []))
