"""`isa dump` on the textbook classes and on layouts captured from Apple hardware."""

import json
import re

from harness.case import ProgramTest
from harness.config import ROOT

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]


def by_name(dump, key):
    return {ivar["name"]: ivar[key] for ivar in dump["ivars"]}


class Sizes(ProgramTest):
    program = "sizes"

    def dump(self, name, flags=""):
        return self.json(f"dump {self.address(name)} {flags}")

    def sizes(self, name):
        dump = self.dump(name)
        return dump["used"], dump["instance_size"], self.size_on_apple(name)

    def size_on_apple(self, name):
        """For small objects, glibc's size classes are Apple's and one more word."""
        layout = self.json(f"layout {self.address(name)}")
        return layout["malloc_size"] - (8 if layout["zone"] == "glibc" else 0)

    def test_nsobject(self):
        self.assertEqual(self.sizes("NSObject"), (8, 8, 16))
        self.assertEqual(self.dump("NSObject")["ivars"], [])

    def test_three_ints(self):
        self.assertEqual(self.sizes("ThreeInts"), (20, 24, 32))

    def test_methods_change_no_size(self):
        self.assertEqual(self.sizes("ThreeIntsAndMethods"), (20, 24, 32))

    def test_properties_are_reordered_to_share_a_word(self):
        self.assertEqual(self.sizes("FiveProperties"), (38, 40, 48))
        dump = self.dump("FiveProperties")
        self.assertEqual(
            list(by_name(dump, "offset").items()),
            [("_number", 8), ("_age", 12), ("_name", 16), ("_height", 24), ("_hobby", 32)],
        )
        self.assert_has(dump["words"][1], offset=8, value="0x0000001200000007")
        self.assert_has(by_name(dump, "value"), _number=7, _age=18, _height=180.5, _hobby="0x0")

    def test_explicit_ivars_keep_their_order(self):
        self.assertEqual(self.sizes("FiveIvars"), (38, 48, 48))
        self.assertEqual(
            list(by_name(self.dump("FiveIvars"), "offset").items()),
            [("_age", 8), ("_name", 16), ("_height", 24), ("_number", 32), ("_hobby", 40)],
        )

    def test_text_explains_every_byte(self):
        lines = self.text(f"dump {self.address('FiveProperties')}").splitlines()
        answer = self.answers["FiveProperties"]
        expected = [
            rf"FiveProperties.*\b38\b.*\b40\b.*\b{self.dump('FiveProperties')['malloc_size']}\b",
            rf"\+0x00 +{answer['isa']} +isa +FiveProperties, retain count {answer['retain_count']}",
            r"\+0x08 +0x0000001200000007 +_number +short +7 +bytes 0-1",
            r"^ +padding +bytes 2-3",
            r"^ +_age +int +18 +bytes 4-7",
            r'\+0x10 +0x\w{16} +_name +NSString \* +@"Lee" +strong',
            r"\+0x18 +0x4066900000000000 +_height +double +180\.5",
            r"\+0x20 +0x0{16} +_hobby +NSString \* +nil +strong",
            r"\+0x28 +0x\w{16} +malloc slack",
        ]
        self.assertGreaterEqual(len(lines), len(expected))
        for line, pattern in zip(lines, expected):
            self.assertRegex(line, pattern)

    def test_words_are_what_memory_read_shows(self):
        address = self.address("FiveProperties")
        whole = self.dump("FiveProperties")["malloc_size"] // 8
        for flags, count in (("", whole), ("--words 2", 2), ("--words 9", 9)):
            with self.subTest(flags):
                words = re.findall(r" (0x\w{16})", self.command(f"x/{count}gx {address}"))
                found = self.dump("FiveProperties", flags)["words"]
                self.assertEqual([word["value"] for word in found], words)
                self.assertEqual([word["offset"] for word in found], list(range(0, 8 * count, 8)))

    def test_every_class_agrees_with_the_runtime(self):
        for name, answer in self.answers.items():
            with self.subTest(name):
                dump = self.dump(name)
                self.assert_has(dump, object=answer["address"])
                self.assert_has(dump["class"], name=name, address=answer["class_address"])
                self.assertEqual(dump["instance_size"], answer["instance_size"])
                keys = ("offset", "name", "owner", "encoding")
                self.assertEqual(
                    [[ivar[key] for key in keys] for ivar in dump["ivars"]],
                    sorted([ivar[key] for key in keys] for ivar in answer["ivars"]),
                )

    def test_published_layouts(self):
        captures = json.loads((ROOT / "tests/e2e/data/objects.json").read_text("utf-8"))["objects"]
        self.assertEqual(len(captures), 15)
        for capture in captures:
            with self.subTest(capture["class"], source=capture["source"]):
                dump = self.dump(capture["class"])
                dump["malloc_size"] = self.size_on_apple(capture["class"])
                sizes = capture.keys() & {"instance_size", "malloc_size"}
                self.assert_has(dump, **{key: capture[key] for key in sizes})
                for key in ("offset", "value", "encoding"):
                    self.assert_has(by_name(dump, key), **capture.get(f"{key}s", {}))
                # What lies in malloc's slack is the allocator's business.
                words = {str(word["offset"]): word["value"] for word in dump["words"]}
                for offset, word in capture.get("words", {}).items():
                    self.assertIn(offset, words)
                    if int(offset) < dump["instance_size"]:
                        self.assertEqual(words[offset], word)
