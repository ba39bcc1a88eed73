"""Past a limit of docs/limits.md the answer says so, under a cap on memory and processor time."""

import contextlib
import re
import resource
import struct
import time
from pathlib import Path

from harness.config import MACOS, config
from harness.limits import LIMITS
from macho import Core, Ivar, Method, Runtime, words
from macho.case import MachOTest
from macho.foundation import Foundation
from macho.heap import Blocks
from macho.tables import write_associations, write_weak_tables

ENVIRONMENTS = ["offline"]

SPARE_BYTES, SPARE_SECONDS = 512 << 20, 10
ON_AN_OBJECT = ["decode", "dump", "layout", "class", "refcount", "heap", "owners", "cycles"]
ON_ALL = ["classes --sort padding", "heap", "cycles", "leaks", "pools", "crash", "runtime"]
ON_A_SELECTOR = ["method"]
ON_A_FILE = ["snapshot"]
WITHOUT_A_CORE = ["trace"]


@contextlib.contextmanager
def capped():
    """More memory is refused, and more time ends LLDB. macOS has no such cap on memory."""
    caps = {resource.RLIMIT_CPU: int(time.process_time()) + SPARE_SECONDS}
    if not MACOS:
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        caps[resource.RLIMIT_AS] = pages * resource.getpagesize() + SPARE_BYTES
    before = {kind: resource.getrlimit(kind) for kind in caps}
    try:
        for kind, cap in caps.items():
            resource.setrlimit(kind, (cap, before[kind][1]))
        yield
    finally:
        for kind, limits in before.items():
            resource.setrlimit(kind, limits)


class Limits(MachOTest):
    def setUp(self):
        self.core = Core("x86_64", "macos")
        self.objc = Runtime(self.core)
        self.cls = self.objc.add_class("Thing", ivars=[Ivar("_a", "@", strength="strong")])
        self.thing = self.objc.instance(self.cls)

    def set_u32(self, address, value):
        self.core.write(address, struct.pack("<I", value))

    def big_class(self, **parts):
        image = self.core.add_image("/Applications/App.app/Big", capacity=1 << 25)
        return self.objc.add_class("Big", image=image, **parts)

    def assert_refused(self, command, pattern, subject=None):
        """Every command copes with the core, and this one tells of the limit."""
        subject = f"{subject or self.thing:#x}"
        self.core.add_thread(arg1=int(subject, 16))
        self.open(self.core)
        said = {}
        cases = [f"{name} {subject}" for name in ON_AN_OBJECT] + ON_ALL
        cases += [f"{name} {subject} only" for name in ON_A_SELECTOR]
        for case in cases + [f"{name} {config().scratch}/{name}" for name in ON_A_FILE]:
            for view in (" --json", ""):
                with capped():
                    result = self.debugger.attempt(f"isa {case}{view}")
                said[case] = " ".join(f"{result.GetOutput()} {result.GetError()}".split())
                self.assertNotIn("out of memory", said[case], case)
        answer = said[f"{command} {subject}"]
        self.assertRegex(answer[:3000] + answer[-3000:], pattern)

    def test_every_command_is_tried(self):
        tried = {
            case.split()[0]
            for case in ON_AN_OBJECT + ON_ALL + ON_A_SELECTOR + ON_A_FILE + WITHOUT_A_CORE
        }
        self.assertEqual(tried, set(re.findall(r"(?m)^ +(\w+) +-- ", self.command("help isa"))))

    def test_a_chain_of_superclasses_too_long(self):
        image, cls = self.core.add_image("/Applications/App.app/Deep", capacity=1 << 20), self.cls
        for level in range(LIMITS["RM_MAX_CLASS_DEPTH"]):
            cls = self.objc.add_class(f"Level{level}", cls, image=image)
        self.assert_refused("decode", "superclass", self.objc.instance(cls))

    def test_a_class_that_is_its_own_superclass(self):
        self.core.write(self.cls.address + 8, words(self.cls.address))
        self.assert_refused("decode", "superclass")

    def test_an_instance_too_large(self):
        self.set_u32(self.cls.ro + 8, LIMITS["RM_MAX_INSTANCE_SIZE"] + 1)
        self.assert_refused("decode", "size")

    def test_an_instance_just_within_the_limit(self):
        self.set_u32(self.cls.ro + 8, LIMITS["RM_MAX_INSTANCE_SIZE"])
        self.assert_refused("dump", str(LIMITS["RM_MAX_DUMP_BYTES"]))

    def test_a_name_too_long(self):
        name = self.core.heap.add(b"N" * (LIMITS["RM_MAX_NAME_LENGTH"] + 1) + b"\0")
        self.core.write(self.cls.ro + 24, words(name))
        self.assert_refused("decode", f"longer than {LIMITS['RM_MAX_NAME_LENGTH']}")

    def test_too_many_ivars(self):
        self.set_u32(self.core.word(self.cls.ro + 48) + 4, 2**32 - 1)
        self.assert_refused("dump", str(LIMITS["RM_MAX_IVARS"]))

    def test_many_ivars_that_share_the_longest_name_and_type(self):
        longest = LIMITS["RM_MAX_NAME_LENGTH"]
        ivar = Ivar("n" * longest, "{S=" + "i" * (longest - 4) + "}", 1)
        cls = self.big_class(ivars=[ivar] * 20000)
        self.assert_refused("dump", str(LIMITS["RM_MAX_IVAR_TEXT"]), self.objc.instance(cls))

    def test_a_type_too_deep(self):
        depth = 100 * LIMITS["RM_MAX_TYPE_DEPTH"]
        cls = self.big_class(ivars=[Ivar("_deep", "{a=" * depth + "q" + "}" * depth)])
        self.assert_refused("dump", "_deep", self.objc.instance(cls))

    def test_too_many_values(self):
        cls = self.big_class(ivars=[Ivar("_empty", "[2000000000[2000000000{e=}]]", 0)])
        self.assert_refused("dump", "_empty|values", self.objc.instance(cls))

    def test_too_many_methods(self):
        cls = self.big_class(methods=[Method("only")])
        self.set_u32(cls.lists[0][0] + 4, 2**32 - 1)
        self.assert_refused("class", str(LIMITS["RM_MAX_MEMBERS"]), self.objc.instance(cls))

    def test_too_much_text_in_methods(self):
        method = Method("s" * LIMITS["RM_MAX_NAME_LENGTH"], imp=self.core.app.symbols["main"])
        cls = self.big_class(methods=[method] * 20000)
        self.assert_refused("class", str(LIMITS["RM_MAX_MEMBER_TEXT"]), self.objc.instance(cls))

    def test_too_many_method_lists(self):
        self.objc.extend(self.cls)
        self.core.write(self.cls.rw_ext + 8, words(self.core.heap.add(words(2**32 - 1)) | 1))
        self.assert_refused("class", str(LIMITS["RM_MAX_LISTS"]))

    def test_many_classes_that_share_the_longest_name(self):
        name = self.core.heap.add(b"N" * LIMITS["RM_MAX_NAME_LENGTH"] + b"\0")
        image = self.core.add_image("/usr/lib/libMany.dylib", capacity=1 << 20)
        for number in range(4000):
            cls = self.objc.add_class(f"C{number}", image=image)
            self.core.write(cls.ro + 24, words(name))
        self.assert_refused("decode", "Thing")

    def test_too_many_weak_variables(self):
        watched = self.objc.instance(self.cls, weakly_referenced=True)
        write_weak_tables(self.objc, {watched: [self.core.heap.add(8) for _ in range(5)]})
        entries = self.core.word(self.objc.side_table(watched) + 32)
        entry = next(at for at in range(entries, entries + 320, 40) if self.core.word(at))
        self.core.write(entry + 24, words(2 * LIMITS["RM_MAX_WEAK_SLOTS"] - 1))
        self.assert_refused("refcount", str(LIMITS["RM_MAX_WEAK_SLOTS"]), watched)

    def test_a_weak_entry_too_far_from_its_place(self):
        watched = self.objc.instance(self.cls, weakly_referenced=True)
        write_weak_tables(self.objc, {watched: [self.core.heap.add(8)]})
        self.core.write(self.objc.side_table(watched) + 48, words(2**31 - 1, 2**30))
        self.assert_refused("refcount", str(LIMITS["RM_MAX_WEAK_DISPLACEMENT"]), watched)

    def test_too_many_objects_to_follow(self):
        count = LIMITS["RM_MAX_DUMP_OBJECTS"] + 1
        cls = self.big_class(ivars=[Ivar("_all", f"[{count}@]", 8 * count, "strong")])
        others = words(*(self.objc.instance(self.cls) for _ in range(count)))
        subject = self.objc.instance(cls, _all=others)
        self.open(self.core)
        with capped():
            notes = self.json(f"dump {subject:#x} --depth 1")["notes"]
        self.assertRegex(str(notes), f"partial answer.*{count - 1}")

    def test_too_many_associations(self):
        holder = self.objc.instance(self.cls, has_assoc=True)
        table = write_associations(self.objc, {holder: {8: (1, self.thing)}})
        self.set_u32(table + 16, 2**31)
        self.assert_refused("owners", str(LIMITS["RM_MAX_ASSOCIATION_BUCKETS"]), holder)

    def test_a_collection_too_large(self):
        array = Foundation(self.objc).array([self.thing], "__NSArrayI_Transfer")
        self.core.write(array + 8, words(LIMITS["RM_MAX_COLLECTION_SLOTS"] + 1))
        self.objc.store(self.cls, self.thing, _a=array)
        self.assert_refused("owners", str(LIMITS["RM_MAX_COLLECTION_SLOTS"]))

    def test_a_block_too_large(self):
        block = Blocks(self.objc).add("invoke", self.thing)
        self.core.write(self.core.word(block + 24) + 8, words(LIMITS["RM_MAX_CAPTURE_BYTES"] + 8))
        self.assert_refused("dump", str(LIMITS["RM_MAX_CAPTURE_BYTES"]), block)
