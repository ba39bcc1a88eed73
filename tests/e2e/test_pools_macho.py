"""How a Darwin thread's pools are found: in a core, behind a debug server, and when damaged."""

import tempfile
import unittest
from pathlib import Path

from harness.config import MACOS, config
from harness.limits import LIMITS
from macho import Core, Ivar, Runtime, words
from macho.case import MachOTest
from macho.debugserver import FIRST_THREAD_ID, DebugServer
from macho.pools import BOUNDARY, PAGE_SLOTS, TSD, Pthreads, add_pool_pages

ENVIRONMENTS = ["offline"]

PLACEHOLDER, PARKED_FLAGS, BLOCKED = 1, 3, -1


class Pools(MachOTest):
    def build(self, arch="arm64", platform="ios"):
        """Three threads: one with two pages, one with only a parked value, and one with nothing."""
        self.core = Core(arch, platform)
        self.objc = Runtime(self.core)
        self.pthreads = Pthreads(self.core)
        self.cls = self.objc.add_class("Photo", ivars=[Ivar("_next", "@", strength="strong")])
        self.pooled = self.objc.instance(self.cls, count=100)
        self.parked = self.objc.instance(self.cls, count=2)
        self.objc.store(self.cls, self.parked, _next=self.parked)
        stacks = [self.core.add_thread() for _ in range(3)]
        records = [self.pthreads.add(sp, FIRST_THREAD_ID + i) for i, sp in enumerate(stacks)]
        self.threads = list(zip(stacks, records))
        self.first, self.second, self.third = records
        slots = [BOUNDARY] * PAGE_SLOTS + [self.pooled | 99 << 48]
        self.pages = add_pool_pages(self.core, self.first, slots)
        self.pthreads.set_slots(self.first, self.pages[-1])
        self.pthreads.set_slots(self.second, PLACEHOLDER, self.parked | PARKED_FLAGS)
        self.pthreads.set_slots(self.third, 0, BLOCKED)

    def summary(self, answer):
        return {each["thread"]: (len(each["pools"]), each["count"]) for each in answer["threads"]}

    def check_whole(self):
        answer = self.json("pools")
        self.assertEqual(self.summary(answer), {1: (PAGE_SLOTS, 100), 2: (1, 1)})
        self.assertEqual(answer["threads"][1]["parked"], hex(self.parked))
        self.assertEqual((answer["unknown_threads"], answer.get("notes", [])), ([], []))

    def test_a_core_whose_threads_have_no_ids(self):
        for arch, platform in ("arm64", "ios"), ("arm64e", "macos"), ("arm64", "ios-simulator"):
            with self.subTest(arch=arch, platform=platform):
                self.build(arch, platform)
                self.open(self.core)
                self.check_whole()

    def test_the_text_of_many_pools(self):
        self.build()
        self.open(self.core)
        text = self.text("pools")
        self.assertRegex(text, r"pool 10: empty\n.*485 more pools.*\n  pool 496: empty")
        self.assertIn(f"parked return value: {self.parked:#x} Photo", text)
        self.assertEqual(self.text("pools --all").count(": empty"), PAGE_SLOTS - 1)

    def test_x86_64_keeps_only_a_flag_in_the_slot(self):
        self.build("x86_64", "macos")
        self.pthreads.set_slots(self.second, PLACEHOLDER, 1)
        self.open(self.core)
        self.assertEqual(self.summary(self.json("pools"))[2], (1, 0))

    def test_the_parked_value_explains_a_count_and_holds_a_cycle(self):
        self.build()
        self.open(self.core)
        answer = self.json(f"owners {self.parked:#x}")
        self.assertEqual(answer["unexplained"], 0)
        self.assertEqual(sorted(owner["kind"] for owner in answer["owners"]), ["ivar", "pool"])
        pool = next(owner for owner in answer["owners"] if owner["kind"] == "pool")
        self.assert_has(pool, thread=2, slot=hex(self.second + TSD + 8 * 44), holder=None)
        self.assertEqual([cycle["leaked"] for cycle in self.json("cycles")["cycles"]], [False])
        self.assertNotIn("Photo", self.text("leaks"))
        self.assertEqual(self.json(f"owners {self.pooled:#x}")["owners"][0]["thread"], 1)
        text = self.text(f"owners {self.parked:#x}")
        self.assertIn("autorelease pool of thread 2, parked return value", text)

    def test_without_the_list_a_scan_finds_the_pages(self):
        self.build()
        del self.pthreads.image.symbols["__pthread_head"]
        self.pthreads.set_slots(self.first, self.pages[-1], self.parked | PARKED_FLAGS)
        add_pool_pages(self.core, self.core.heap.add(1024), [BOUNDARY, self.pooled])
        self.pthreads.set_slots(self.third, add_pool_pages(self.core, self.third, [BOUNDARY])[0])
        self.open(self.core)
        answer = self.json("pools")
        expected = [(1, (PAGE_SLOTS, 101)), (3, (1, 0)), (None, (1, 1))]
        self.assertEqual(list(self.summary(answer).items()), expected)
        self.assertRegex(str(answer["notes"]), "limited answer.*found by a scan")

    def test_damage_makes_one_thread_unknown(self):
        damages = {
            "lacks the magic": lambda: (self.pages[0], 0),
            "another thread's": lambda: (self.pages[0] + 24, self.second),
            "does not lead to": lambda: (self.pages[1] + 32, self.pages[1]),
            "more than": lambda: (self.pages[1] + 48, LIMITS["RM_MAX_POOL_PAGES"]),
            "cannot read": lambda: (self.first + TSD + 8 * 43, 0x1000),
        }
        for reason, damage in damages.items():
            with self.subTest(reason):
                self.build()
                address, value = damage()
                self.core.write(address, words(value))
                self.open(self.core)
                answer = self.json("pools")
                self.assertEqual((self.summary(answer), answer["partial"]), ({2: (1, 1)}, True))
                (unknown,) = answer["unknown_threads"]
                self.assertEqual(unknown["thread"], 1)
                self.assertIn(reason, unknown["reason"])

    def test_a_list_of_threads_that_loops(self):
        self.build()
        self.core.write(self.second + 16, words(self.first))
        self.open(self.core)
        answer = self.json("pools")
        self.assertEqual(list(self.summary(answer)), [1, 2])
        self.assertIn("damaged", answer["unknown_threads"][0]["reason"])

    def test_too_many_entries_that_are_no_objects(self):
        self.build()
        count = LIMITS["RM_MAX_BAD_POOL_ISAS"] + 1
        dead = [self.core.heap.add(words(0x1_0000_0000 + 64 * i, 0)) for i in range(count)]
        self.pthreads.set_slots(self.third, add_pool_pages(self.core, self.third, dead)[-1])
        self.open(self.core)
        answer = self.json("pools --thread 3")
        self.assertTrue(answer["partial"])
        self.assert_has(answer["threads"][0]["pools"][0]["classes"][0], name=None, count=count)

    def connect(self):
        path = Path(tempfile.mkdtemp(dir=config().scratch), "server")
        DebugServer(self.core, self.threads, path)
        target = self.debugger.sb.CreateTarget("")
        self.addCleanup(self.debugger.sb.DeleteTarget, target)
        self.debugger.command(f"process connect -p gdb-remote unix-connect://{path}")
        self.addCleanup(target.GetProcess().Kill)

    @unittest.skipIf(MACOS, "LLDB would take the host's libraries for the forged ones")
    def test_a_live_process_needs_no_list(self):
        for platform in "macos", "ios-simulator":
            with self.subTest(platform):
                self.build(platform=platform)
                del self.pthreads.image.symbols["__pthread_head"]
                self.connect()
                self.check_whole()

    @unittest.skipIf(MACOS, "LLDB would take the host's libraries for the forged ones")
    def test_a_debug_server_that_does_not_tell_leaves_the_list(self):
        self.build(platform="macos")
        self.threads = [(stack_pointer, None) for stack_pointer, _ in self.threads]
        self.connect()
        self.check_whole()
