"""isa leaks: each cause, what only looks like a leak, seeded graphs and the gate for CI."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import programs
from harness.case import DebuggerTest, ProgramTest, only_in
from harness.config import HOST_LAYOUT, MACOS, ROOT, config
from harness.heap import counts, reachable

ENVIRONMENTS = ["live", "core"]


def causes(answer):
    return {(group["cause"], group["class"]): group["count"] for group in answer["groups"]}


class Clean(ProgramTest):
    program = "leaks"
    checkpoint = "clean"

    def test_what_the_runtime_and_libc_keep_is_no_leak(self):
        found = self.json("leaks --fail")
        self.assert_has(found, count=0, bytes=0, groups=[], perhaps=[], partial="<absent>")
        self.assertEqual(found["perhaps_buffers"]["count"], 0)


class SwiftSideEntries(ProgramTest):
    program = "side_entries"

    def test_an_object_keeps_its_entry_and_an_entry_does_not_keep_its_object(self):
        found = self.json("leaks")
        self.assertEqual(causes(found), {("unbalanced", "App.Lost"): 1})
        self.assertEqual(found["count"], 1)

    def test_an_object_and_its_entry_are_no_cycle(self):
        self.assert_has(self.json("cycles"), cycles=[], possible=[])
        owners = self.json(f"owners {self.answers['kept']['address']}")["owners"]
        self.assertEqual([owner["kind"] for owner in owners], ["global"])


class Leaked(ProgramTest):
    program = "leaks"
    checkpoint = "leaked"

    def test_groups_by_cause_and_bytes(self):
        found = self.json("leaks")
        expected = {("cycle", "Screen"): 3, ("malloc", None): 1, ("unbalanced", "Receipt"): 17}
        self.assertEqual(list(causes(found).items()), list(expected.items()))
        classes = {"Screen": 3, "__NSMallocBlock__": 3, "Receipt": 17}
        self.assertEqual(counts(found["classes"]), classes)
        self.assertEqual(found["count"], 3 * 3 + 1 + 17)
        self.assertEqual(found["bytes"], sum(group["retained_bytes"] for group in found["groups"]))
        self.assertGreater(found["groups"][0]["retained_bytes"], 3 * 40000)
        self.assertRegex(found["groups"][0]["fix"], r"capture the Screen weakly at leaks\.m:\d+")

    def test_an_unretained_reference_leaves_a_doubt(self):
        (row,) = self.json("leaks")["perhaps"]
        self.assert_has(row, name="Guest", count=1)
        self.assertIn("unretained", row["reasons"][0])

    def test_an_object_at_count_0_owns_its_ivars(self):
        deferred = self.answers["deferred"]
        owners = self.json(f"owners {deferred['next']}")["owners"]
        strong = [owner["holder"] for owner in owners if owner["strength"] == "strong"]
        self.assertEqual(strong, [deferred["address"]])

    def test_ignore(self):
        found = self.json("leaks --ignore 'Scr*' --ignore malloc")
        self.assertEqual(causes(found), {("unbalanced", "Receipt"): 17})
        self.assert_has(found, count=17)
        self.assertEqual(found["ignored"]["count"], 10)
        self.assertIn(("cycle", "Screen"), causes(self.json("leaks --ignore '*Block*'")))
        self.assertIn("Scren matches", self.text("leaks --ignore Scren"))
        self.text("leaks --ignore '*' --fail")

    def test_fail_still_answers(self):
        result = self.debugger.attempt("isa leaks --fail")
        self.assertFalse(result.Succeeded())
        self.assertIn("17 x Receipt", result.GetOutput())
        self.assertIn("21 leaks keep", result.GetError())


@only_in("live")
class Running(DebuggerTest):
    def test_since(self):
        program = self.start("leaks", "clean")
        self.error("leaks --since", "no mark")
        self.text("heap --mark")
        program.run_to("leaked")
        self.assertEqual(self.json("leaks --since")["leaks"], 21)
        self.text("heap --mark")
        self.assert_has(self.json("leaks --since --fail"), count=0, groups=[])

    def test_a_scan_that_is_cut_short_fails_the_gate(self):
        self.start("many_objects", arguments=["chain", 100_000])
        result = self.debugger.attempt("isa leaks --fail --timeout 0.000001")
        self.assertIn("cut short", result.GetError())
        self.assertRegex(result.GetOutput(), "^partial answer")

    def test_old_pointers_hide_no_cycle_without_arc(self):
        program = self.start("peers")
        self.command("breakpoint set -n makes_a_call")
        program.process.Continue()
        self.assertEqual(counts(self.json("leaks")["classes"]), {"Peer": 2, "Twin": 2})

    @unittest.skipIf(HOST_LAYOUT != "x86_64", "a load-exclusive loop never ends when it is stepped")
    def test_a_block_that_malloc_has_yet_to_return_is_no_leak(self):
        program = self.start("one_malloc")
        self.command("breakpoint set -n allocate")
        program.process.Continue()
        thread = program.process.GetSelectedThread()
        end, steps = thread.GetFrameAtIndex(1).GetPC(), 0
        while thread.GetFrameAtIndex(0).GetPC() != end and steps < 2000:
            self.assertEqual(self.json("leaks")["groups"], [], thread.GetFrameAtIndex(0))
            thread.StepInstruction(False)
            steps += 1
        self.assertTrue(20 < steps < 2000, steps)

    def test_the_documented_gate(self):
        recipe = re.search(r"```sh\n(.*?)```", (ROOT / "docs/leak-gate.md").read_text(), re.S)[1]
        lldb = Path(shutil.which(config().lldb)).absolute()
        recipe = recipe.replace("lldb -b", f"'{lldb}' -x -b")
        recipe = recipe.replace("/path/to/libisa.dylib", config().plugin)
        recipe = recipe.replace("./MyTests", str(programs.build("leaks")))
        report = Path(config().scratch, "leaks.json")
        for ignored, status, leaks in (("", 1, 21), ("--ignore *", 0, 0)):
            script = recipe.replace("--fail", f"--fail {ignored}")
            done = subprocess.run(["sh", "-c", script], cwd=report.parent, capture_output=True)
            self.assertEqual(done.returncode, status, done)
            self.assertEqual(json.loads(report.read_text())["leaks"], leaks)


class SeededGraphs(DebuggerTest):
    def leaked(self, vertices):
        """The numbers of the vertices that no root leads to."""
        edges = {vertex["address"]: vertex["holds"] for vertex in vertices}
        alive = reachable(edges, [vertex["address"] for vertex in vertices if vertex["root"]])
        return {number for number, vertex in enumerate(vertices) if vertex["address"] not in alive}

    def test_the_leaked_set_is_exact(self):
        for seed in (1, 2, 3):
            vertices = self.start("leak_graphs", arguments=[seed]).answers["graph"]["vertices"]
            leaked = [vertices[number] for number in self.leaked(vertices)]
            found = self.json("leaks")
            self.assertEqual(counts(found["classes"]), {"Vertex": len(leaked)})
            self.assertEqual(found["buffers"]["count"], sum(vertex["buffer"] for vertex in leaked))
            self.assertEqual(found["perhaps"], [])
            kept = sum(group["retained_bytes"] for group in found["groups"])
            self.assertEqual(kept + found["shared"]["bytes"], found["bytes"])
            if seed == 1:
                pathless = [
                    v for v in vertices if not self.json(f"owners {v['address']:#x}")["path"]
                ]
                self.assertCountEqual(pathless, leaked)

    @only_in("live")
    @unittest.skipIf(MACOS or config().runtime, "needs LeakSanitizer's own allocator")
    def test_what_leak_sanitizer_finds_is_in_that_set(self):
        executable = Path(config().scratch, "sanitized")
        source = programs.PROGRAMS / "leak_graphs.m"
        programs.run([ROOT / "scripts/objc-cc", source, "-o", executable, "-fsanitize=leak"])
        for seed in (1, 2, 3):
            done = subprocess.run(
                [executable, str(seed)],
                env={"LSAN_OPTIONS": "report_objects=1:symbolize=0"},
                capture_output=True,
                text=True,
            )
            vertices = programs.parse_answers(done.stdout)[0]["graph"]["vertices"]
            listed = {int(word, 16) for word in re.findall(r"(?m)^(0x\w+) \(", done.stderr)}
            theirs = {n for n, vertex in enumerate(vertices) if vertex["address"] in listed}
            self.assertTrue(theirs, done.stderr)
            self.assertLessEqual(theirs, self.leaked(vertices))
