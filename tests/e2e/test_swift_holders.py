"""Timers, run loop items, dispatch objects and observers, in the Swift toolchain's libraries."""

import unittest

from harness.case import DebuggerTest, ProgramTest
from harness.config import MACOS, config
from harness.link import RemoteProgram
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]

ONLY_ON_LINUX = unittest.skipIf(MACOS, "the program uses the insides of swift-corelibs")

CANCEL, INVALIDATE = "cancel the source", "invalidate the timer"
REMOVE = "remove the observer, and release its token"

# For each screen: the step of its path that holds it, how strongly, and the advice there.
HELD = {
    "timer": ("CFRunLoopTimer", "info", "strong", INVALIDATE),
    "block timer": ("CFRunLoopTimer", "info", "strong", INVALIDATE),
    "foundation timer": ("CFRunLoopTimer", "info", "unknown", INVALIDATE),
    "run loop observer": (
        "CFRunLoopObserver",
        "info",
        "strong",
        "invalidate the run loop observer",
    ),
    "run loop source": (
        "CFRunLoopSource",
        "info",
        "strong",
        "invalidate the run loop source, and release it",
    ),
    "active source": ("OS_dispatch_source", "event_handler", "strong", CANCEL),
    "cancel handler": (
        "OS_dispatch_source",
        "cancel_handler",
        "strong",
        f"{CANCEL}, and resume it",
    ),
    "registration handler": (
        "OS_dispatch_source",
        "registration_handler",
        "strong",
        f"{CANCEL}, and resume it",
    ),
    "delayed block": ("OS_dispatch_source", "event_handler", "strong", None),
    "first pending": (
        "OS_dispatch_queue_concurrent",
        "pending_block",
        "strong",
        "resume the queue",
    ),
    "second pending": (
        "OS_dispatch_queue_concurrent",
        "pending_block",
        "strong",
        "resume the queue",
    ),
    "behind other work": ("OS_dispatch_queue_serial", "pending_block", "strong", None),
    "observer": ("Foundation.NSNotificationReceiver", "block", "strong", REMOVE),
}
LET_GO = ["invalidated timer", "weak timer", "cancelled source", "weak source", "removed observer"]
LEAKED = {
    "idle source": CANCEL,
    "inactive source": f"{CANCEL}, and resume it",
    "suspended source": f"{CANCEL}, and resume it",
    "unscheduled timer": INVALIDATE,
    "kept token": REMOVE,
    "never resumed": "resume the queue",
}


class Holders:
    checkpoint = "held"

    def holder(self, label):
        return self.answers[label]["holder"]

    def path_to(self, label):
        found = self.json(f"owners {self.address(label)}")
        return (found["global_path"] or found["path"])["steps"]

    def fields(self, dump):
        return {ivar["name"]: ivar["value"] for ivar in dump["ivars"]}

    def test_each_path_names_its_holder(self):
        for label, expected in HELD.items():
            with self.subTest(label):
                self.assertEqual(self.answers[label]["alive"], 1)
                steps = self.path_to(label)
                found = [(s["class"], s["name"], s["strength"], s.get("advice")) for s in steps]
                self.assertIn(expected, found)
                if "holder" in self.answers[label]:
                    self.assertIn(self.holder(label), [step["holder"] for step in steps])

    def test_the_path_goes_through_the_run_loops_modes(self):
        steps = self.path_to("timer")
        own = [(s["class"], s["name"]) for s in steps if (s["class"] or "").startswith("CFRun")]
        expected = [("CFRunLoop", "modes"), ("CFRunLoopMode", "timers"), ("CFRunLoopTimer", "info")]
        self.assertEqual(own, expected)
        self.assertIn(self.address("run loop"), [step["holder"] for step in steps])
        self.assertIn(
            f"to break this path: {INVALIDATE}", self.text(f"owners {self.address('timer')}")
        )

    def test_holders_explain_each_count(self):
        for label in HELD:
            with self.subTest(label):
                self.assert_has(self.json(f"owners {self.address(label)}"), unexplained=0)

    def test_caches_and_ordered_sets(self):
        for label, name in (("cached", "NSCache<"), ("in ordered set", "NSMutableOrderedSet")):
            self.assert_has(self.json(f"owners {self.address(label)}"), unexplained=0)
            self.assertIn(name, " ".join(step["class"] or "" for step in self.path_to(label)))

    def test_look_alikes_hold_nothing(self):
        self.assertEqual([self.answers[label]["alive"] for label in LET_GO], [0] * len(LET_GO))
        alive = {notes["address"] for notes in self.answers.values() if notes.get("alive")}
        self.assertEqual({row["object"] for row in self.json("heap Screen")["instances"]}, alive)
        self.assert_has(self.json("leaks"), groups=[], perhaps=[])

    def test_info_without_callbacks_is_no_owner(self):
        found = self.json(f"owners {self.address('lent to timer')}")
        timers = [o["strength"] for o in found["owners"] if o["class"] == "CFRunLoopTimer"]
        self.assertEqual((timers, found["unexplained"]), (["unknown"], 0))

    def test_dump_of_a_timer(self):
        notes = self.answers["timer"]
        dump = self.json(f"dump {notes['holder']}")
        self.assert_has(dump, kind="CFRunLoopTimer", state="valid")
        self.assert_has(
            self.fields(dump),
            interval=float(notes["interval"]),
            order=notes["order"],
            info=notes["address"],
            runLoop=self.address("run loop"),
        )
        self.assert_has(self.json(f"dump {self.holder('invalidated timer')}"), state="invalidated")

    def test_dump_of_queues(self):
        self.assertIn(self.answers["queue"]["label"], self.text(f"dump {self.address('queue')}"))
        dump = self.json(f"dump {self.holder('first pending')}")
        self.assertEqual(dump["state"], "suspended")
        self.assertEqual([held["name"] for held in dump["held"]], ["pending_block"] * 2)

    def test_dump_of_sources(self):
        cases = {
            "active source": ("timer", "active", ["event_handler"]),
            "cancelled source": ("timer", "cancelled", []),
            "cancel handler": ("data-add", "inactive", ["cancel_handler", "registration_handler"]),
        }
        for label, expected in cases.items():
            dump = self.json(f"dump {self.holder(label)} --depth 1")
            names = [held["name"] for held in dump.get("held", [])]
            self.assertEqual((dump["kind"], dump["state"], names), expected)
        self.assertEqual(self.fields(dump)["target_queue"], self.address("queue"))

    def test_counts(self):
        group = self.json(f"refcount {self.address('group')}")
        expected = self.answers["group"]["retain_count"]
        self.assert_has(group, retain_count=expected, counted_by="dispatch", dispatch_internal=0)
        self.assert_has(self.json(f"refcount {self.address('main queue')}"), counted_by="nothing")

    def test_a_target_queue_is_held_outside_its_count(self):
        found = self.json(f"owners {self.address('queue')}")
        self.assert_has(found, retain_count=1, unexplained=0)
        internal = [owner["holder"] for owner in found["owners"] if owner.get("internal")]
        self.assertIn(self.holder("active source"), internal)

    def test_other_commands_take_them(self):
        sources = [row["object"] for row in self.json("heap OS_dispatch_source")["instances"]]
        self.assertIn(self.holder("active source"), sources)
        block = self.json(f"dump {self.holder('active source')}")["held"][0]["value"]
        for address, name in (
            (self.address("queue"), "OS_dispatch_queue_serial"),
            (block, "__NSMallocBlock__"),
        ):
            for command in ("decode", "refcount", "dump", "owners", "class"):
                self.assertIn(name, self.text(f"{command} {address}"))

    def test_later(self):
        program = self.start(self.program, "leaked")
        found = self.json("leaks")
        fixes = {e: group["fix"] for group in found["groups"] for e in group["examples"]}
        expected = {program.answers[label]["address"]: fix for label, fix in LEAKED.items()}
        self.assertEqual((fixes, found["perhaps"]), (expected, []))
        self.assertIn(f"to break it, {CANCEL}\n", self.text("cycles"))
        if config().environment == "live":
            self.check_trace(program)

    def check_trace(self, program):
        addresses = [program.answers[label]["address"] for label in ("queue", "last")]
        for address in addresses:
            self.text(f"trace start {address} --keep-running")
        program.run_to("traced")
        traces = {trace["object"]: trace for trace in self.json("trace report")["traces"]}
        self.assert_has(traces[addresses[0]], retains=2, releases=1, retain_count=2)
        self.assert_has(traces[addresses[1]], retains=0, releases=1, state="deallocated")


@ONLY_ON_LINUX
class Plain(Holders, ProgramTest):
    program = Swift("holders")


@ONLY_ON_LINUX
class Optimized(Holders, ProgramTest):
    program = Swift("holders", is_optimized=True, is_stripped=True)


@unittest.skipIf(MACOS or config().environment != "live", "needs lldb-server")
class RoundTrips(DebuggerTest):
    def test_many_sources_are_read_in_bulk(self):
        sources = 5000
        program = RemoteProgram(self.debugger, Optimized.program, arguments=[sources])
        self.addCleanup(program.close)
        with program.link.recording() as traffic:
            found = self.json("leaks")
        self.assertLessEqual(traffic.round_trips, 300)
        self.assertEqual(found["leaks"], sources)
