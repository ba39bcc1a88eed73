"""Guessing in regions that can be recognized without their zone."""

import unittest

import lldb
from harness.case import ProgramTest, only_in
from harness.config import MACOS, config
from harness.heap import counts, scan_flags
from macho import Core, Ivar, Runtime
from macho.case import MachOTest
from macho.heap import Region

ENVIRONMENTS = ["offline", "live", "core", "qemu-arm64e"]


@only_in("live", "core", "qemu-arm64e")
@unittest.skipIf(MACOS or config().runtime, "the program must run on glibc's malloc")
class Glibc(ProgramTest):
    program = "impostors"

    def guess(self, arguments):
        return self.json(f"{arguments} --scan guess {scan_flags(self.stopped)}")

    def test_copies_of_objects_are_not_counted(self):
        singles = dict.fromkeys(["Copied", "Freed", "Registry", "Target"], 1)
        found = self.guess("heap")
        self.assertEqual(counts(found["classes"]), {"OS_queue": 3, "Manual": 3, **singles})
        self.assertEqual(found["scan"]["objects_without_allocator_records"], found["count"])

    def test_what_may_be_a_copy_is_possible(self):
        for name in ("Padded", "Embedded"):
            self.assert_has(
                self.guess(f"heap {name}"), count=0, possible=[self.address(name.lower())]
            )

    def test_free_chunks_own_nothing(self):
        """They lie in a thread's cache, a fast bin and an ordinary bin."""

        def buffers(answer):
            return [(o["buffer"], o["name"]) for o in answer["owners"] if o["holder"]]

        guessed = self.guess("owners target")
        self.assertEqual(buffers(guessed), [(self.answers["holder"]["buffer"], "_buffer")])
        exact = self.json(f"owners target --scan all {scan_flags(self.stopped)}")
        slots = {o["slot"] for o in guessed["owners"] if o["kind"] == "buffer"}
        self.assertLessEqual(slots, {o["slot"] for o in exact["owners"]})

    def test_no_block_is_called_leaked_for_certain(self):
        self.assertEqual(self.guess("leaks")["count"], 0)

    @only_in("live")
    def test_the_walk_goes_on_after_a_damaged_header(self):
        before = self.guess("heap")["classes"]
        size_word = int(self.address("table"), 16) - 8
        size = self.stopped.process.ReadUnsignedFromMemory(size_word, 8, lldb.SBError())
        self.addCleanup(self.debugger.command, f"memory write -s 8 {size_word:#x} {size:#x}")
        self.debugger.command(f"memory write -s 8 {size_word:#x} 0x4141414141414141")
        found = self.json("heap")
        self.assertTrue(found["guessed"])
        # The damaged block starts with a copy of a Copied, and is no longer known for a buffer.
        found, before = counts(found["classes"]), counts(before)
        self.assertEqual({**found, "Copied": 1}, before)


@only_in("offline")
class Magazine(MachOTest):
    def setUp(self):
        self.command("settings set target.process.virtual-addressable-bits 47")
        self.core = Core("arm64e", "macos")
        self.objc = Runtime(self.core)
        ivars = [Ivar("_a", "@", strength="strong"), Ivar("_bytes", "^v")]
        self.Node = self.objc.add_class("Node", ivars=ivars)
        self.Big = self.objc.add_class("Big", self.Node, ivars=[Ivar("_rest", "[2000c]", 2000)])

    def fill(self, address, cls, target):
        """Two objects, a freed one between them, and a buffer with a copy of a Node."""
        region = Region(self.core, address, tiny=cls is self.Node)
        self.objc.instance(cls, address=region.add(cls.size))
        self.objc.instance(cls, address=region.add(cls.size, free=True), _a=target)
        self.objc.instance(cls, address=region.add(cls.size))
        buffer = region.add(1000)
        self.objc.instance(self.Node, address=buffer + 128, _a=target)
        return region, buffer

    def test_free_blocks_and_copies_are_no_objects(self):
        target = self.objc.instance(self.Node)
        _, buffer = self.fill(0x1_3000_0000, self.Node, target)
        self.fill(0x1_3080_0000, self.Big, target)
        holder = self.objc.instance(self.Node, _bytes=buffer)
        self.open(self.core)
        heap = self.json("heap")
        self.assertEqual((counts(heap["classes"]), heap["guessed"]), ({"Node": 4, "Big": 2}, True))
        owners = [(o["kind"], o["holder"]) for o in self.json(f"owners {target:#x}")["owners"]]
        self.assertEqual(owners, [("buffer", hex(holder)), ("buffer", None)])

    def test_records_that_do_not_add_up_are_not_used(self):
        region, _ = self.fill(0x1_3000_0000, self.Node, 0)
        region.used += 32
        region.add(48)
        self.open(self.core)
        self.assertEqual(counts(self.json("heap")["classes"]), {"Node": 4})
