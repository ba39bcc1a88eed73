"""Memory tags in pointers change no answer, whether or not the typed address has its tag."""

import json
import re

from harness.case import DebuggerTest
from harness.heap import counts, loops, scan_flags
from harness.session import Program

ENVIRONMENTS = ["qemu-arm64", "qemu-arm64e"]

TAG_BITS = 0xF << 56
RAW_WORDS = ("isa", "class_mask")  # their top bytes are no tags


def untagged(address):
    return hex(int(address, 16) & ~TAG_BITS)


def comparable(value):
    """An answer without tags, without the order of its lists, and without how it was come by."""
    if isinstance(value, dict):
        kept = {key: each for key, each in value.items() if key not in ("notes", "scan")}
        return {key: each if key in RAW_WORDS else comparable(each) for key, each in kept.items()}
    if isinstance(value, list):
        return sorted(map(comparable, value), key=json.dumps)
    if isinstance(value, str) and re.fullmatch("0x[0-9a-f]+", value):
        return untagged(value)
    return value


class MemoryTags(DebuggerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.plain = Program(cls.debugger, "memory_tags", arguments=[0])
        cls.addClassCleanup(cls.plain.close)
        cls.tagged = Program(cls.debugger, "memory_tags", arguments=[1])
        cls.addClassCleanup(cls.tagged.close)

    def address(self, label):
        return self.plain.answers[label]["address"]

    def answer(self, command, label="subject"):
        """The answer without tags, after checking that the program with tags gives the same."""
        with_tag = self.tagged.answers[label]["address"]
        self.assertNotEqual(with_tag, self.address(label))
        self.assertEqual(untagged(with_tag), self.address(label))

        def ask(program, address):
            program.select()
            return comparable(self.json(command.format(address, scan=scan_flags(program))))

        expected = ask(self.plain, self.address(label))
        for address in (with_tag, self.address(label)):
            with self.subTest(command=command, address=address):
                self.assertEqual(ask(self.tagged, address), expected)
        return expected

    def test_counts(self):
        for label, count in (("subject", 1000), ("popular", 600_000)):
            self.assertEqual(self.tagged.answers[label]["retain_count"], count)
            for command in ("decode {}", "dump {}", "refcount {}"):
                answer = self.answer(command, label)
                if self.plain.has_side_tables():
                    self.assertEqual(answer["retain_count"], count)

    def test_a_variable(self):
        self.assertEqual(self.answer("decode gSubject")["object"], self.address("subject"))
        self.assertEqual(self.answer("decode gSubject->next")["object"], self.address("partner"))

    def test_dump_follows_references(self):
        ivars = {i["name"]: i for i in self.answer("dump {} --depth 3", "holder")["ivars"]}
        self.assert_has(ivars["next"], **{"class": "Node", "value": self.address("subject")})
        ivars = {i["name"]: i for i in self.answer("dump {}", "watcher")["ivars"]}
        self.assert_has(ivars["watched"], **{"class": "Node", "strength": "weak"})

    def test_weak_variables(self):
        referrers = self.answer("refcount {}")["weak_referrers"]
        if self.plain.has_side_tables():
            names = sorted(each["name"] for each in referrers)
            self.assertEqual(names, ["Node.watched"] * 6 + ["gWeakSubject"])

    def test_associations(self):
        associations = self.answer("refcount {}")["associations"]
        owners = self.answer("owners {} {scan}", "associated")["owners"]
        if self.plain.has_local_symbols():
            (association,) = associations
            self.assert_has(association, key_symbol="gKey", value=self.address("associated"))
            holders = [each["holder"] for each in owners if each["kind"] == "association"]
            self.assertEqual(holders, [self.address("subject")])

    def test_owners(self):
        answer = self.answer("owners {} {scan}")
        strong = {each["holder"] for each in answer["owners"] if each["strength"] == "strong"}
        self.assertEqual(strong, {self.address("holder"), self.address("block")})
        self.assertIn("gSubject", [each["name"] for each in answer["owners"]])

    def test_cycles(self):
        steps = {"subject": "next", "partner": "handler", "block": "captured"}
        loop = {(self.address(label), via) for label, via in steps.items()}
        self.assertEqual(loops(self.answer("cycles {} {scan}")["cycles"]), [loop])
        self.assertIn(loop, loops(self.answer("cycles {scan}")["cycles"]))

    def test_a_cycle_through_an_association(self):
        cycles = self.answer("cycles {} {scan}", "host")["cycles"]
        if self.plain.has_local_symbols():
            loop = {(self.address("host"), "gKey"), (self.address("guest"), "next")}
            self.assertEqual(loops(cycles), [loop])

    def test_heap(self):
        census = counts(self.answer("heap {scan}")["classes"])
        self.assert_has(census, Node=11, Leaf=2, __NSMallocBlock__=1)
        instances = self.answer("heap {} {scan}")["instances"]
        self.assertIn(self.address("subject"), [each["object"] for each in instances])
