"""Where Darwin's dispatch objects, run loops and tables differ from the Swift toolchain's."""

import lldb
from harness.limits import LIMITS
from macho import Core, Ivar, Runtime, words
from macho.case import MachOTest
from macho.foundation import Foundation
from macho.heap import Blocks
from macho.holders import INTEGER_PERSONALITY, WEAK_MEMORY, Dispatch, PointerTables, RunLoops

ENVIRONMENTS = ["offline"]


class HoldersTest(MachOTest):
    def setUp(self):
        if "version 14." in lldb.SBDebugger.GetVersionString():
            self.command("settings set target.process.virtual-addressable-bits 47")
        self.forge()

    def forge(self):
        self.core = Core("arm64e", "ios")
        self.core.add_thread()
        self.objc = Runtime(self.core, signed=True)
        self.foundation, self.blocks = Foundation(self.objc), Blocks(self.objc)
        self.Screen = self.objc.add_class("Screen", ivars=[Ivar("_kept", "@", strength="strong")])
        self.screen = self.objc.instance(self.Screen)

    def block(self):
        return self.blocks.add("__14-[Screen show]_block_invoke", self.screen)

    def keep(self, holder):
        self.objc.store(self.Screen, self.screen, _kept=holder)
        return holder

    def dump(self, address):
        return self.json(f"dump {address:#x}")

    def owners(self, address):
        found = self.json(f"owners {address:#x}")["owners"]
        return [(owner["class"], owner["name"], owner["strength"]) for owner in found]

    def last_steps(self):
        steps = self.json(f"owners {self.screen:#x}")["path"]["steps"]
        return [(step["class"], step["name"], step.get("advice")) for step in steps]


class DispatchObjects(HoldersTest):
    def test_counts_before_and_after_the_change_of_bias(self):
        for release in (1462, 1477):
            self.forge()
            dispatch = Dispatch(self.objc, release)
            cases = {
                dispatch.object("group", count=3, internal=2): (3, 2, False),
                dispatch.queue("released", count=0, internal=2): (0, 2, False),
                dispatch.queue("dying", count=0): (0, 0, True),
            }
            self.open(self.core)
            for address, expected in cases.items():
                found = self.json(f"refcount {address:#x}")
                keys = ("retain_count", "dispatch_internal", "deallocating")
                self.assertEqual(tuple(found[key] for key in keys), expected, release)

    def test_a_count_is_unknown_without_symbols_or_when_impossible(self):
        dispatch = Dispatch(self.objc)
        group, over_released = dispatch.object("group"), dispatch.object("group", count=-1)
        self.open(self.core)
        self.assertIsNone(self.json(f"refcount {over_released:#x}")["retain_count"])
        del dispatch.image.symbols["dispatch_queue_offsets"]
        dispatch.image.uuid = bytes(range(16))
        self.open(self.core)
        self.assertIsNone(self.json(f"refcount {group:#x}")["retain_count"])

    def test_a_source_that_can_fire_is_no_leak(self):
        self.keep(Dispatch(self.objc).source("timer", self.block()))
        self.open(self.core)
        self.assertEqual([cycle["leaked"] for cycle in self.json("cycles")["cycles"]], [False])
        self.assertIn(
            ("OS_dispatch_source", "event_handler", "cancel the source"), self.last_steps()
        )

    def test_a_cycle_through_an_idle_source(self):
        self.keep(Dispatch(self.objc).source("data-add", self.block()))
        self.open(self.core)
        text = self.text("cycles")
        self.assertIn("cycle of 3 objects, leaked", text)
        self.assertRegex(text, r"to break it, cancel the source\s+or capture the Screen weakly")

    def test_pending_blocks(self):
        blocks = [self.block() for _ in range(3)]
        queue = Dispatch(self.objc).queue("app.work", blocks, suspended=True)
        self.open(self.core)
        self.assertEqual(
            [held["value"] for held in self.dump(queue)["held"]], list(map(hex, blocks))
        )
        self.assertIn('"app.work"', self.text(f"dump {queue:#x}"))

    def test_a_long_queue_is_cut(self):
        most = LIMITS["RM_MAX_PENDING_ITEMS"]
        queue = Dispatch(self.objc).queue("long", [self.block()] * (most + 1))
        self.open(self.core)
        dump = self.dump(queue)
        self.assertEqual((len(dump["held"]), dump["held_is_cut"]), (most, True))

    def test_what_does_not_fit_is_unknown(self):
        dispatch = Dispatch(self.objc)
        source = dispatch.source("timer", self.block())
        self.core.write(self.core.word(source + 88) + 8, words(0))
        queue = dispatch.queue("loop", [self.block(), self.block()])
        head = self.core.word(queue + 104)
        self.core.write(head + 16, words(head))
        self.open(self.core)
        self.assertIn("belong to another", self.dump(source)["held_problem"])
        self.assertIn("form a loop", self.dump(queue)["held_problem"])

    def test_another_layout_has_only_its_counts(self):
        queue = Dispatch(self.objc, label_offset=80).queue("old", [self.block()])
        self.open(self.core)
        dump = self.dump(queue)
        self.assertEqual([ivar["name"] for ivar in dump["ivars"]], ["ref_cnt", "xref_cnt"])
        self.assert_has(dump, held="<absent>", retain_count=1)


class Timers(HoldersTest):
    def test_the_path_from_the_run_loop(self):
        loops = RunLoops(self.foundation)
        timer = loops.timer(self.screen, interval=0.5)
        self.core.app.variable("gMainRunLoop", words(loops.run_loop([timer])))
        self.open(self.core)
        expected = [
            ("CFRunLoop", "modes", None),
            ("__NSCFSet", "member", None),
            ("CFRunLoopMode", "timers", None),
            ("__NSCFArray", "[0]", None),
            ("CFRunLoopTimer", "info", "invalidate the timer"),
        ]
        self.assertEqual(self.last_steps()[1:], expected)
        fields = {ivar["name"]: ivar["value"] for ivar in self.dump(timer)["ivars"]}
        self.assert_has(fields, interval=0.5, info=hex(self.screen))

    def test_a_target_in_a_struct_of_foundations(self):
        loops = RunLoops(self.foundation)
        timer = loops.timer(self.core.heap.add(words(1, self.screen, 0, 0)))
        self.core.write(self.keep(timer) + 12, b"\2")  # its count
        self.core.app.variable("gTimer", words(timer))
        self.open(self.core)
        self.assertIn(("CFRunLoopTimer", "info", "invalidate the timer"), self.last_steps())
        self.assertRegex(
            self.text("cycles"), r"(?s)possible cycle.*to break it, invalidate the timer"
        )

    def test_only_the_systems_callbacks_are_known_to_retain(self):
        loops = RunLoops(self.foundation)
        own = [self.core.app.function(name) for name in ("keep", "drop")]
        for callbacks in (None, own, [0, 0]):
            loops.timer(self.screen, callbacks=callbacks)
        self.open(self.core)
        self.assertEqual([o[2] for o in self.owners(self.screen)], ["strong", "unknown", "unknown"])

    def test_what_does_not_fit_is_unknown(self):
        loops = RunLoops(self.foundation)
        damage = {"lock": 24, "modes": 96, "callout": 144, "version": 152}
        timers = {name: loops.timer(self.screen) for name in damage}
        for name, offset in damage.items():
            self.core.write(timers[name] + offset, words(self.core.heap.add(16)))
        self.open(self.core)
        for name, timer in timers.items():
            self.assertIn(f"going by its {name}", self.dump(timer)["held_problem"])
        self.assertEqual({owner[2] for owner in self.owners(self.screen)}, {"unknown"})


class Observers(HoldersTest):
    def test_a_block_observer(self):
        ivars = [Ivar("nc", "@"), Ivar("_token", "Q"), Ivar("_block", "@?")]
        for image, advice in (
            ("system", "remove the observer, and release its token"),
            ("app", None),
        ):
            self.forge()
            home = self.foundation.image if image == "system" else self.core.app
            cls = self.objc.add_class("__NSObserver", ivars=ivars, flags=0, image=home)
            self.core.app.variable("gToken", words(self.objc.instance(cls, _block=self.block())))
            self.open(self.core)
            self.assertIn(("__NSObserver", "_block", advice), self.last_steps())


class Tables(HoldersTest):
    def test_weak_entries_make_no_cycle(self):
        tables = PointerTables(self.foundation)
        self.keep(tables.hash_table([self.screen], WEAK_MEMORY))
        self.open(self.core)
        self.assertEqual(self.owners(self.screen), [("NSConcreteHashTable", "member", "weak")])
        self.assert_has(self.json("cycles"), cycles=[], possible=[])

    def test_a_value_outlives_its_weak_key(self):
        key, other = (self.objc.instance(self.Screen) for _ in range(2))
        table = PointerTables(self.foundation).map_table({0: self.screen, key: other}, WEAK_MEMORY)
        self.open(self.core)
        self.assertEqual(self.owners(key), [("NSConcreteMapTable", "key", "weak")])
        self.assertEqual(self.owners(self.screen), [("NSConcreteMapTable", "value", "unknown")])
        held = [(entry["name"], int(entry["value"], 16)) for entry in self.dump(table)["held"]]
        self.assertEqual(held, [("key", key), ("value", self.screen), ("value", other)])

    def test_what_does_not_fit_is_unknown(self):
        tables = PointerTables(self.foundation)
        numbers = tables.hash_table([7], INTEGER_PERSONALITY)
        miscounted, huge = (tables.hash_table([self.screen], WEAK_MEMORY) for _ in range(2))
        self.objc.store(tables.hash_class, miscounted, count=0)
        self.objc.store(tables.hash_class, huge, capacity=LIMITS["RM_MAX_POINTER_TABLE_SLOTS"] + 1)
        self.open(self.core)
        for table, reason in ((numbers, "options"), (miscounted, "its count"), (huge, "slots")):
            self.assertIn(reason, self.dump(table)["held_problem"])
