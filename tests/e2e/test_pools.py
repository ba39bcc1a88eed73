"""`isa pools` as programs/pools.m goes through each state, and the parked value in the graph."""

import collections
import re
import unittest

from harness.case import DebuggerTest, only_in
from harness.config import MACOS
from harness.heap import scan_flags
from harness.link import RemoteProgram

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]


def contents(thread):
    """Each pool as {class name: releases}."""
    return [{row["name"]: row["count"] for row in pool["classes"]} for pool in thread["pools"]]


def printed_by_objc4(text):
    """The last account by _objc_autoreleasePoolPrint, as (boundary, {class name: releases})."""
    pools = []
    for line in text.rpartition("AUTORELEASE POOLS")[2].splitlines():
        if boundary := re.search(r"\[(0x\w+)\] +#+ +POOL", line):
            pools.append((boundary[1], collections.Counter()))
        elif entry := re.search(r"\] +0x\w+ +(\w+)(?: +autorelease count (\d+))?", line):
            pools[-1][1][entry[1]] += int(entry[2] or 1)
    return pools


class States(DebuggerTest):
    """One run serves all states, since each needs the program at another checkpoint."""

    def test_each_state(self):
        self.program = self.start("pools")
        self.parks = "x86_64" not in self.program.target.GetTriple()
        states = "none placeholder nested spare draining drained last_owner threads over_released"
        for state in states.split():
            if state != "none":
                self.program.run_to(state)
            self.main = self.program.process.GetSelectedThread().GetIndexID()
            with self.subTest(state):
                getattr(self, f"check_{state}")()
                self.check_against_objc4(state)

    def pools(self, flags=""):
        answer = self.json(f"pools {flags}")
        self.assertEqual(answer["unknown_threads"], [])
        self.assertNotIn("partial", answer)
        self.assertNotIn("limited answer", str(answer["notes"]))
        for thread in answer["threads"]:
            counts = [pool["count"] for pool in thread["pools"]]
            self.assertEqual(counts, [sum(pool.values()) for pool in contents(thread)])
            self.assertEqual(thread["count"], sum(counts))
        return answer["threads"]

    def address(self, label):
        return self.program.answers[label]["address"]

    def check_against_objc4(self, state):
        said = self.program.errors.read_text()
        if "AUTORELEASE POOLS" not in said or state == "over_released":
            return
        expected, ours = printed_by_objc4(said), []
        for thread in self.pools(f"--thread {self.main}"):
            ours = list(zip((pool["boundary"] for pool in thread["pools"]), contents(thread)))
            if "parked" in thread:  # objc4 leaves it out
                expected[-1][1][self.json(f"decode {thread['parked']}")["class"]["name"]] += 1
        self.assertEqual(ours, expected)

    def check_none(self):
        self.assertEqual(self.pools(), [])
        self.assertEqual(self.text("pools"), "no thread has an autorelease pool\n")
        self.error("pools --thread 99", "no thread 99")
        self.error("pools --thread 0", "--thread")
        self.error("pools Photo", "Photo")

    def check_placeholder(self):
        (thread,) = self.pools()
        self.assert_has(
            thread, thread=1, pages=0, pools=[{"boundary": "0x1", "count": 0, "classes": []}]
        )
        self.assertIn("pool 1: empty", self.text("pools"))

    def check_nested(self):
        (thread,) = self.pools()
        expected = [{"Caption": 70000, "Photo": 3}, {}, {"Photo": 1010, "Caption": 1}]
        self.assertEqual(contents(thread), expected)
        tokens = [self.program.answers[label]["token"] for label in ("empty", "inner")]
        self.assertEqual([pool["boundary"] for pool in thread["pools"][1:]], tokens)
        first = thread["pools"][0]["classes"][0]
        self.assert_has(first, name="Caption", objects=1, example=self.address("repeated"))
        self.assertEqual(thread.get("parked"), self.address("newest") if self.parks else None)
        text = self.text("pools")
        self.assertIn("thread 1: 3 pools, 71,014 pending releases", text)
        self.assertEqual("parked return value" in text, self.parks)

    def check_spare(self):
        (thread,) = self.pools()
        self.assertEqual((contents(thread), thread["pages"]), ([{"Photo": 400}], 1))

    def check_draining(self):
        (thread,) = self.pools()
        self.assertEqual(contents(thread), [{"Photo": 5}])

    def check_drained(self):
        self.assertEqual(self.pools(), [])

    def check_last_owner(self):
        scan = scan_flags(self.program)
        answer = self.json(f"owners {self.address('loop')} {scan}")
        self.assert_has(answer, retain_count=2, unexplained=0)
        (pool,) = [owner for owner in answer["owners"] if owner["kind"] == "pool"]
        name = "parked return value" if self.parks else None
        self.assert_has(pool, strength="strong", thread=1, name=name)
        self.assertEqual([owner["slot"] for owner in answer["owners"]].count(pool["slot"]), 1)
        (cycle,) = self.json(f"cycles {scan}")["cycles"]
        self.assertFalse(cycle["leaked"])

    def check_threads(self):
        found = {thread["thread"]: thread for thread in self.pools()}
        self.assertNotIn(self.main, found)
        by_size = sorted(found.values(), key=lambda thread: thread["count"])
        self.assertEqual(
            list(map(contents, by_size)), [[{}]] + [[{"Photo": n}] for n in range(2, 40)]
        )
        self.assertIsNone(by_size[1]["pools"][0]["boundary"])
        self.assertIn("in no pool", self.text(f"pools --thread {by_size[1]['thread']}"))
        for number, thread in found.items():
            self.assertEqual(self.pools(f"--thread {number}"), [thread])
            self.assertEqual(thread["count"], self.index_of_worker(number) * (thread["count"] > 0))
        self.assertIn("has no autorelease pool", self.text(f"pools --thread {self.main}"))

    def index_of_worker(self, number):
        frames = self.program.process.GetThreadByIndexID(number)
        frame = next(frame for frame in frames if frame.GetFunctionName() == "work")
        return frame.FindVariable("index").GetValueAsSigned()

    def check_over_released(self):
        (thread,) = self.pools(f"--thread {self.main}")
        (row,) = thread["pools"][0]["classes"]
        self.assert_has(row, name=None, count=1, example=self.address("dead"))
        self.assertRegex(
            self.text(f"pools --thread {self.main}"), r"(?s)\(no object\).*released too often"
        )
        owners = self.json(f"owners {self.address('dead')} {scan_flags(self.program)}")["owners"]
        self.assertEqual([each["thread"] for each in owners if each["kind"] == "pool"], [self.main])


@only_in("live")
@unittest.skipIf(MACOS, "the link is to lldb-server")
class RoundTrips(DebuggerTest):
    def measure(self, checkpoint, *arguments):
        program = RemoteProgram(self.debugger, "pools", checkpoint, arguments)
        self.addCleanup(program.close)
        with program.link.recording() as traffic:
            threads = self.json("pools")["threads"]
        return threads, traffic.round_trips

    def test_a_million_entries(self):
        (thread,), round_trips = self.measure("large", 1_000_000)
        self.assertEqual(contents(thread), [{"Photo": 750_000, "Caption": 250_000}])
        self.assertLessEqual(round_trips, 800)

    def test_many_threads(self):
        threads, round_trips = self.measure("threads")
        self.assertEqual(len(threads), 39)
        self.assertLessEqual(round_trips, 4 * len(threads))
