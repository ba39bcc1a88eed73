"""What is alive and what is leaked in Swift: objects' remains, libraries, and random programs."""

from pathlib import Path

import swift_graphs
from harness.case import DebuggerTest, ProgramTest
from harness.config import config
from harness.heap import counts
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]


def in_app(rows):
    return {name: count for name, count in counts(rows).items() if name.startswith("App.")}


class Clean:
    def assert_no_leak(self):
        found = self.json("leaks")
        self.assert_has(found, groups=[], perhaps=[], partial="<absent>")
        self.assertEqual(found["perhaps_buffers"]["count"], 0)


class Lifetimes(Clean):
    def holders(self, label):
        owners = self.json(f"owners {self.address(label)}")["owners"]
        return [(o["strength"], o["class"], o["name"]) for o in owners if o["kind"] == "ivar"]

    def test_flagged_pointers_and_remains_are_no_leak(self):
        self.assert_no_leak()
        self.assert_has(self.json("cycles"), tangles=2, leaked_tangles=0, possible=[])

    def test_a_deinitialized_object_is_not_alive(self):
        found = self.json("heap")
        alive = {
            "App.Photo": 50,
            "App.Ring": 4,
            "App.Watcher": 2,
            "App.Payload": 1,
            "App.Handle": 1,
        }
        self.assertEqual(in_app(found["classes"]), {**alive, "App.Dangling": 1})
        remains = {row["owner"]: row["count"] for row in found["buffers"]}
        self.assertEqual(remains["deinitialized App.Ghost"], 2)

    def test_guessing_reads_side_entries_too(self):
        self.assertNotIn("App.Ghost", counts(self.json("heap --scan guess")["classes"]))

    def test_a_deinitialized_object_owns_nothing(self):
        self.assertEqual(self.holders("payload"), [("weak", "App.Watcher", "payload")] * 2)

    def test_what_keeps_a_deinitialized_object(self):
        unowned = ("unowned", "App.Watcher", "ghost")
        self.assertEqual(self.holders("ghost"), [("weak", "App.Watcher", "weakGhost"), unowned])
        self.assertEqual(self.holders("plain ghost"), [unowned])

    def test_a_removed_element_is_no_pointer_to_a_freed_object(self):
        found = self.json(f"owners {self.address('freed')}")
        self.assertEqual(found["state"], "freed")
        self.assertEqual(self.holders("freed"), [("unretained", "App.Dangling", "target")])
        self.assertNotIn("collection", [owner["kind"] for owner in found["owners"]])

    def test_storage_is_listed_under_its_owner(self):
        everything = self.json("heap")
        for found in (everything, self.json("heap Photo")):
            rows = {row["owner"]: row for row in found["buffers"]}
            self.assertEqual(rows["App.Photo.pixels"]["bytes"] // 100_000, 50)
            owned = [rows[f"App.Photo.{name}"]["count"] for name in ("pixels", "title", "tags")]
            self.assertEqual(owned, [50, 50, 150])
        self.assertLess(everything["bytes"], 100_000)
        self.assertEqual(self.json("heap Photo --retained")["retained_bytes"] // 1_000_000, 5)

    def test_later(self):
        program = self.start(self.program, "in deinit")
        self.assert_no_leak()
        owners = self.json(f"owners {program.answers['part']['address']}")["owners"]
        self.assertIn(("App.Dying", "part"), [(o["class"], o["name"]) for o in owners])

        program.run_to("leaked")
        found = self.json("leaks")
        self.assert_has(found, leaks=1, perhaps=[])
        self.assertEqual(counts(found["classes"]), {"App.Watcher": 2})
        self.assertGreaterEqual(found["buffers"]["count"], 2)  # the ghosts, and side entries


class PlainLifetimes(Lifetimes, ProgramTest):
    program = Swift("lifetimes")


class OptimizedLifetimes(Lifetimes, ProgramTest):
    program = Swift("lifetimes", is_optimized=True, is_stripped=True)


class Libraries(Clean, DebuggerTest):
    def check(self, program):
        program = self.start(program, "clean")
        self.assert_no_leak()
        found = self.json(f"owners {program.answers['in task']['address']}")
        path = found["global_path"] or found["path"]  # a thread may have a shorter one
        self.assertEqual(path["steps"][0]["kind"], "runtime")
        tasks = [instance["object"] for instance in self.json("heap Swift task")["instances"]]
        self.assertIn(path["steps"][1]["holder"], tasks)

        program.run_to("leaked")
        (group,) = self.json("leaks")["groups"]
        self.assert_has(group, cause="cycle", certain=True, **{"class": "App.InResult"})

    def test_plain(self):
        self.check(Swift("libraries"))

    def test_optimized(self):
        self.check(Swift("libraries", is_optimized=True))


class Numbers(ProgramTest):
    program = Swift("numbers")

    def test_long_names_stay_in_their_column(self):
        heading, *rows = self.text("heap --limit 0").splitlines()
        names = [row[heading.index("class") :] for row in rows if "AGeneric" in row]
        self.assertGreater(len(names), 2)
        for name in names:
            self.assertRegex(name, r"^(  )?App\..*[<,>]$")

    def test_a_live_number_may_hold_a_block(self):
        found = self.json("leaks")
        leaked = [(group["block_size"] // 100, group["count"]) for group in found["groups"]]
        self.assertEqual((leaked, found["perhaps_buffers"]["count"]), ([(10, 2)], 0))


class RandomPrograms(DebuggerTest):
    CLASSES, OBJECTS = 16, 600

    def check_stop(self, program):
        alive, leaked = (
            {name: count for name, count in program.answers[label].items() if count}
            for label in ("alive", "leaked")
        )
        self.assertGreater(sum(leaked.values()), 20)
        found = self.json("leaks")
        for rows, expected in ((self.json("heap")["classes"], alive), (found["classes"], leaked)):
            nodes = {name: n for name, n in counts(rows).items() if name.startswith("App.Node")}
            self.assertEqual(nodes, expected)
        self.assertEqual((found["perhaps"], self.json("cycles")["possible"]), ([], []))
        causes = {(group["cause"], group.get("certain")) for group in found["groups"]}
        self.assertEqual(causes, {("cycle", True)})

    def check(self, seed, **options):
        source = Path(config().scratch, f"random{seed}.swift")
        source.write_text(swift_graphs.write_program(seed, self.CLASSES))
        program = self.start(Swift(source, **options), "rooted", [seed, self.OBJECTS])
        self.check_stop(program)
        program.run_to("dropped")
        self.check_stop(program)

    def test_plain(self):
        self.check(1)

    def test_optimized(self):
        self.check(2, is_optimized=True)

    def test_stripped(self):
        self.check(3, is_stripped=True)
