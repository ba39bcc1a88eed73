"""The toolchain's real CoreFoundation, with what its objects say of themselves as the answers."""

import json
import struct

from harness.case import ProgramTest
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]

LONGEST_TEXT = 1024
WORDS = [f"word number {i}" for i in range(100)]


class Values(ProgramTest):
    program = Swift("foundation")

    def each(self, kind):
        labels = [label for label in self.answers if label.startswith(f"{kind} ")]
        self.assertTrue(labels)
        return [(label, self.answers[label]) for label in labels]

    def shown(self, label, flags=""):
        return self.json(f"dump {self.address(label)} {flags}")

    def test_strings_in_every_form(self):
        forms = set()
        for label, answer in self.each("string"):
            units = [int(unit) for unit in answer["units"].split()]
            start = units[:LONGEST_TEXT]
            with self.subTest(label):
                shown = self.shown(label)
                self.assertEqual(
                    shown["text"], struct.pack(f"{len(start)}H", *start).decode("utf-16")
                )
                self.assertEqual(shown.get("text_is_cut", False), len(units) > LONGEST_TEXT)
            forms.add(answer["form"])
        # Mutable, length byte, NUL, UTF-16 and the two bits of an external buffer.
        for bit in (1, 4, 8, 16, 32, 64):
            self.assertEqual({bool(form & bit) for form in forms}, {False, True})
        self.assertEqual(self.shown("NSString")["text"], "kept in a Swift string")

    def test_numbers(self):
        for label, answer in self.each("number"):
            with self.subTest(label):
                expected = json.loads(str(answer["text"]))
                value = self.json(f"decode {self.address(label)}")["value"]
                self.assertEqual(value, expected)
                self.assertEqual(isinstance(value, bool), isinstance(expected, bool))

    def test_data(self):
        for label, answer in self.each("data"):
            with self.subTest(label):
                expected = {"length": answer["length"], "first_bytes": answer["start"]}
                self.assertEqual(self.shown(label)["value"], expected)

    def test_dates_and_urls(self):
        self.assert_has(self.shown("CFDate"), value_type="date", seconds=536870912.5)
        self.assert_has(self.shown("NSDate"), value="1970-01-01T00:00:00Z")
        self.assert_has(self.shown("URL"), value_type="url", value="https://example.com/a/")
        self.assert_has(self.shown("relative URL"), value="b.html -- https://example.com/a/")

    def references(self, label):
        return self.shown(label)["elements"]["references"]

    def test_arrays_and_sets(self):
        for label in ("array", "deque"):
            self.assertEqual([entry["text"] for entry in self.references(label)], WORDS)
            self.assertEqual(self.json(f"decode {self.address(label)}[42]")["text"], WORDS[42])
        self.assertCountEqual([entry["text"] for entry in self.references("set")], WORDS[:99])

    def test_array_without_callbacks_may_hold_numbers(self):
        shown = self.shown("plain")
        self.assert_has(shown["elements"], value=["0x0", "0x7"], count=2)
        self.assertNotIn("references", shown["elements"])

    def test_dictionary(self):
        entries = [entry for entry in self.references("dictionary") if "object_value" in entry]
        self.assertEqual(
            {entry["path"]: entry["object_value"] for entry in entries},
            {f'["{word}"]': i for i, word in enumerate(WORDS[:99])},
        )
        dictionary = self.address("dictionary")
        self.assertEqual(self.json(f"decode '{dictionary}[\"word number 7\"]'")["value"], 7)
        self.error(f"decode '{dictionary}[\"word number 99\"]'", "has no key")

    def test_depth_goes_through_collections(self):
        (cache,) = self.shown("screen", "--depth 2")["ivars"]
        _, value = cache["object"]["elements"]["references"]
        self.assert_has(value, path='["avatar"]', count=1)
        self.assert_has(value["object"]["elements"], value=[self.address("screen")])

    def test_each_collection_holds_an_element_once(self):
        found = self.json(f"owners {self.address('word')}")
        holders = [owner for owner in found["owners"] if owner["kind"] != "stack"]
        self.assertCountEqual(
            [(owner["holder"], owner["strength"]) for owner in holders],
            [(self.address(label), "strong") for label in ("array", "deque", "set", "dictionary")],
        )
        self.assertEqual(found["unexplained"], 0)

    def test_cycle_through_collections(self):
        (group,) = self.json("leaks")["groups"]
        self.assert_has(group, cause="cycle", count=1)
        self.assertIn('["avatar"]', group["cycle"])
