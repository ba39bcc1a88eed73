"""heap, owners and cycles as commands: flags, text, the kept scan, and very many objects."""

import shutil
import subprocess
import unittest

from harness.case import DebuggerTest, ProgramTest, only_in
from harness.heap import counts

ENVIRONMENTS = ["live", "core"]


class Uploads(ProgramTest):
    program = "uploads"
    checkpoint = "sent"

    def test_census_is_largest_first(self):
        census = self.json("heap")
        sizes = [row["bytes"] for row in census["classes"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        upload = next(row for row in census["classes"] if row["name"] == "Upload")
        size = upload["bytes"]
        self.assertIn(size, (26 * 16, 26 * 24))  # libmalloc's smallest block, and glibc's
        self.assert_has(upload, count=26, instance_size=16)
        self.assertRegex(self.text("heap"), rf"26 +{size} B +#+ +Upload")
        self.assertGreater(census["scan"]["bytes_read"], 0)
        self.assertGreater(census["scan"]["bytes_skipped"], 0)

    def test_instances(self):
        for name in ("Upload", "upload", self.answers["upload"]["class_address"]):
            found = self.json(f"heap {name} --limit 2")
            self.assertEqual((found["count"], len(found["instances"])), (26, 2))
        self.assertIn("24 more instances", self.text("heap Upload --limit 2"))
        self.assertEqual(self.json("heap NSObject")["count"], 0)

    def test_owners_end_with_the_sum(self):
        lines = self.text("owners upload").split("\nnote: ")[0].splitlines()
        self.assertRegex(lines[1], r"strong +0x\w+ +Client\._upload")
        self.assertRegex(lines[2], r"weak +0x\w+ +Monitor\._upload")
        self.assertRegex(lines[-1], "1 of 2 retains has a known owner; 1 is unexplained")

    def test_paths(self):
        found = self.json("owners upload")
        (step,) = found["path"]["steps"]
        self.assert_has(step, kind="stack", function="main", name="upload")
        names = [step["name"] for step in found["global_path"]["steps"]]
        self.assertEqual(names, ["gMonitor", "_client", "_upload"])

    def test_what_has_no_count_has_no_owners(self):
        for name in ("0", self.answers["upload"]["class_address"]):
            self.assert_has(self.json(f"owners {name}"), owners=[], unexplained=None)
            self.assertEqual(self.json(f"cycles {name}")["cycles"], [])

    def test_cycles_of_one_shape_print_once(self):
        text = self.text("cycles")
        self.assertEqual(text.count("block in -[Client start], captured"), 2)
        self.assertIn("25 cycles of 3 objects, leaked", text)
        self.assertIn("capture the Client weakly", text)
        self.assertEqual(sum(cycle["leaked"] for cycle in self.json("cycles")["cycles"]), 25)

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_graphviz_reads_the_dot_file(self):
        path = self.stopped.folder / "two words.dot"
        self.text(f'cycles --dot "{path}"')
        plain = subprocess.run(["dot", "-Tplain", path], capture_output=True, check=True).stdout
        self.assertEqual((plain.count(b"\nnode "), plain.count(b"\nedge ")), (6, 6))

    def test_ranges_as_people_write_them(self):
        start = int(self.address("upload"), 16) & ~0xFFF
        end = start + 0x2000
        forms = [f"{start:#x}{sign}{end:#x}" for sign in ("-", "..", ":", ",")]
        forms += [f"[{start:#018x}-{end:#018x})", f"{start}+8192", f'"{start:#x} {end:#x}"']
        found = [self.json(f"heap --range {form}")["classes"] for form in forms]
        self.assertIn("Upload", counts(found[0]))
        self.assertEqual(found, found[:1] * len(forms))

    def test_errors(self):
        self.error("heap Uplaod", "Upload")
        self.error("heap --subclasses", "needs a class")
        self.error("heap --since", "no mark")
        self.error("heap --range 0x2000-0x1000", "START-END")
        self.error("heap --range 0x1000 0x2000", "one word")
        self.error("heap --timeout soon", "seconds")
        self.error("owners 0x10", "not mapped")
        self.error("cycles --dot /no/such/folder/a.dot", "cannot write")


@only_in("live")
class KeptScan(DebuggerTest):
    def is_reused(self, arguments="heap"):
        return self.json(arguments)["scan"]["reused"]

    def test_until_the_process_runs_or_is_written(self):
        program = self.start("reuse", "before")
        kept = program.answers["kept"]["address"]
        self.assertFalse(self.is_reused())
        self.assertTrue(all(map(self.is_reused, ["heap Old", f"owners {kept}", "cycles"])))
        self.command(f"memory write --size 8 {kept} 0")
        self.assertEqual(self.json("heap Old")["count"], 39)
        self.assertTrue(self.is_reused())
        program.run_to("after")
        self.assertFalse(self.is_reused())
        program.launch("before")
        self.assertEqual(self.json("heap Old")["count"], 40)

    def test_the_memory_cache_setting_is_restored(self):
        program = self.start("reuse")
        setting = "target.process.disable-memory-cache"
        for value in ("true", "false"):
            program.launch()
            self.command(f"settings set {setting} {value}")
            self.json("heap")
            self.assertIn(value, self.command(f"settings show {setting}"))

    def test_since_a_mark(self):
        program = self.start("reuse", "before")
        self.assertEqual(self.json("heap --mark")["marked"], 40)
        self.assert_has(self.json("heap --since"), classes=[], gone=[])
        before = {each["object"] for each in self.json("heap Old --limit 0")["instances"]}
        program.run_to("after")
        new = {each["object"] for each in self.json("heap New --since")["instances"]}
        self.assertEqual(len(new), 20)
        self.assertTrue(new & before, "no address was reused")
        changes = self.json("heap --since --mark")
        self.assertEqual(
            counts(changes["classes"]).get("Old", 0) - counts(changes["gone"])["Old"], 5 - 30
        )
        self.assert_has(self.json("heap --since"), classes=[], gone=[])
        program.launch("before")
        self.error("heap --since", "earlier run")

    def test_a_timeout_gives_a_partial_answer_that_is_not_kept(self):
        self.start("many_objects", arguments=["chain", 100_000])
        self.error("heap --mark --timeout 0.000001", "stopped")
        for command in ("heap", "cycles"):
            found = self.json(f"{command} --timeout 0.000001")
            self.assertTrue(found["partial"])
            self.assertIn("--timeout stopped the scan", found["notes"][0])
        self.assert_has(self.json("heap Link"), count=100_000, partial="<absent>")


@only_in("core")
class ManyObjects(DebuggerTest):
    def build(self, shape, count):
        return self.start("many_objects", arguments=[shape, count]).answers["last"]["address"]

    def test_a_chain_of_a_million(self):
        last = self.build("chain", 1_000_000)
        self.assertEqual(self.json("cycles")["cycles"], [])
        self.assertEqual(self.json(f"owners {last} --limit 1")["path"]["length"], 1_000_000)
        self.assertLess(len(self.text(f"owners {last}").splitlines()), 30)

    def test_a_ring_of_a_million(self):
        self.build("ring", 1_000_000)
        text = self.text("cycles")
        self.assertIn("cycle of 1,000,000 objects, leaked", text)
        self.assertLess(len(text.splitlines()), 40)

    def test_a_double_list_is_one_tangle(self):
        self.build("list", 50_000)
        self.assertIn("tangle of 50,000 objects, still reachable", self.text("cycles"))
        (cycle,) = self.json("cycles")["cycles"]
        self.assertCountEqual([member["via"] for member in cycle["members"]], ["_next", "_other"])

    def test_random_references_need_few_cycles(self):
        self.build("knot", 20_000)
        found = self.json("cycles")
        self.assert_has(found, tangles=1, unlisted_references=0, partial="<absent>")
        self.assertLessEqual(len(found["cycles"]), 2)
        fields = {member["via"] for cycle in found["cycles"] for member in cycle["members"]}
        self.assertEqual(fields, {"_next", "_other"})
