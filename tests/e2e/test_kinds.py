"""Objects that are not plain instances, and memory that is not an object."""

from harness.case import ProgramTest
from harness.programs import runtime_facts

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]

TAGGED_VALUES = {
    "int": (3, 42),
    "negative": (3, -7),
    "largest": (3, 2**55 - 1),
    "char": (3, ord("a")),
    "short": (3, -300),
    "empty_string": (2, ""),
    "string": (2, "abcdefg"),
    "six_bit_string": (2, "cdefghijk"),
    "five_bit_string": (2, "cdefghijklm"),
}


class Kinds(ProgramTest):
    program = "kinds"

    def decode(self, label):
        return self.json(f"decode {self.address(label)}")

    def ivars(self, label):
        return {ivar["name"]: ivar for ivar in self.json(f"dump {self.address(label)}")["ivars"]}

    def refused(self, address, *patterns):
        for command in ("decode", "dump", "decode --json"):
            message = self.error(f"{command} {address}", *patterns)
            self.assertIn(address, message)

    def test_kvo_subclass(self):
        decoded = self.decode("observed")
        self.assert_has(decoded, traits=["kvo"], superclasses=["Person", "NSObject"])
        self.assertEqual(decoded["class"]["name"], "NSKVONotifying_Person")
        self.assertEqual(decoded["retain_count"], self.answers["observed"]["retain_count"])
        self.assertRegex(self.text(f"decode {self.address('observed')}"), r"\bKVO\b")
        self.assert_has(self.ivars("observed")["age"], owner="Person", value=18)

    def test_zombie_has_no_count(self):
        """FBAllocationTracker pull request 4."""
        decoded = self.decode("zombie")
        self.assertIn("zombie", decoded["traits"])
        self.assertIsNone(decoded["retain_count"])
        text = self.text(f"decode {self.address('zombie')}")
        self.assertRegex(text, r"(?is)\bzombie\b.* Person\b")
        self.assertNotRegex(text, r"retain count +\d")

    def test_zombie_is_dumped_with_the_ivars_of_its_old_class(self):
        self.assert_has(self.ivars("zombie")["age"], owner="Person", value=18)

    def test_native_swift_object(self):
        """FLEX pull request 531."""
        decoded = self.decode("swift")
        self.assert_has(decoded, kind="instance", retain_count=None, swift_strong_count=3)
        self.assertIn("swift", decoded["traits"])
        self.assertIn("App.User", self.text(f"decode {self.address('swift')}"))
        self.assert_has(self.ivars("swift")["identifier"], value=None, bytes="0102030405060708")

    def test_blocks(self):
        for label, count in (("global_block", None), ("stack_block", None), ("heap_block", 3)):
            with self.subTest(label):
                decoded = self.decode(label)
                self.assertIn("block", decoded["traits"])
                self.assertIsNone(decoded["retain_count"])
                self.assertEqual(decoded.get("block_count"), count)

    def test_cf_object_gets_no_count_from_its_isa(self):
        decoded = self.decode("cf")
        self.assertIn("cf", decoded["traits"])
        self.assertIsNone(decoded["retain_count"])

    def test_class_that_gained_a_method_keeps_its_name(self):
        """KSCrash pull request 380: its data has moved behind class_rw_ext_t."""
        self.assertEqual(self.decode("person")["class"]["name"], "Person")

    def test_without_arc_the_strength_is_unknown(self):
        self.assert_has(self.ivars("person")["partner"], value="0x0", strength=None)

    def test_constant_string(self):
        decoded = self.decode("constant")
        self.assertIn("constant", decoded["traits"])
        self.assertIsNone(decoded["retain_count"])

    def test_tagged_values(self):
        for label, (tag, value) in TAGGED_VALUES.items():
            with self.subTest(label):
                answer, decoded = self.answers[label], self.decode(label)
                self.assert_has(decoded, kind="tagged", object=answer["address"], retain_count=None)
                self.assert_has(decoded, tag=tag, value=value)
                self.assertEqual(decoded["class"]["name"], answer["class_name"])
                self.assertIn(str(value), self.text(f"decode {answer['address']}"))

    def test_tagged_dates(self):
        dates = {"date": "2018-01-05T18:48:32", "reference_date": "2001-01-01T00:00:00"}
        for label, date in dates.items():
            with self.subTest(label):
                decoded = self.decode(label)
                self.assertEqual(decoded["tag"], 6)
                self.assertRegex(decoded["value"], f"^{date}")

    def test_extended_tag(self):
        decoded = self.decode("extended")
        self.assert_has(decoded, kind="tagged", tag=19)
        self.assertEqual(int(decoded["payload"], 16), 0xFEDCBA9876543)
        self.assertEqual(decoded["class"]["name"], self.answers["extended"]["class_name"])
        self.assertIsNone(decoded.get("value"))

    def test_a_tag_with_no_class_is_not_an_object(self):
        self.refused(self.address("unclaimed_tag"), "tag")

    def test_tagged_pointer_has_no_storage_to_dump(self):
        self.assertRegex(self.text(f"dump {self.address('int')}"), "no storage")
        self.assert_has(self.json(f"dump {self.address('int')}"), words=[], ivars=[])

    def test_nil_is_an_answer(self):
        for spelling in ("0", "0x0", "nil", "(id)0"):
            with self.subTest(spelling):
                self.assert_has(self.json(f"decode {spelling}"), kind="nil", object="0x0")
                self.assertIn("nil", self.text(f"dump {spelling}"))

    def test_buffers_that_only_look_freed(self):
        for label in ("zeroed", "scribbled", "linked"):
            with self.subTest(label):
                self.refused(self.address(label), "is a buffer")

    def test_an_object_that_was_really_freed(self):
        self.refused(self.address("freed"), "a free block")

    def test_memory_that_is_not_an_object(self):
        """KSCrash issue 413."""
        labels = "text code points_at_itself points_at_an_instance unmapped_class own_superclass"
        for label in labels.split():
            with self.subTest(label):
                self.refused(self.address(label))

    def test_a_pointer_to_a_live_object_is_not_called_a_free_list_link(self):
        message = self.error(f"decode {self.address('points_at_an_instance')}")
        self.assertNotIn("probably freed", message)

    def test_unmapped_address(self):
        for address in ("0x10", "0x7000000000"):
            with self.subTest(address):
                self.refused(address, "read|mapped")

    def test_misaligned_address(self):
        self.refused(hex(int(self.address("person"), 16) + 4), "align")

    def test_one_is_not_an_object(self):
        self.error("decode 0x1", "0x0*1")

    def test_odd_address_is_given_no_class(self):
        if runtime_facts()["tagged_scheme"] == "lsb":
            self.skipTest("odd words are tagged pointers here")
        self.refused(hex(int(self.address("person"), 16) + 1), "align")

    def test_unreadable_ivars_are_not_shown_as_zero(self):
        self.assertEqual(self.decode("cut_off")["class"]["name"], "Person")
        result = self.debugger.attempt(f"isa dump {self.address('cut_off')}")
        if result.Succeeded():
            self.assertEqual({ivar["value"] for ivar in self.ivars("cut_off").values()}, {None})
        self.assertRegex((result.GetOutput() or "") + (result.GetError() or ""), "read")
