"""What the scan takes for an object, and for an owner."""

from collections import Counter

from harness.case import ProgramTest, only_in
from harness.heap import counts, loops, scan_flags

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]


class Impostors(ProgramTest):
    program = "impostors"

    def scan(self, arguments):
        return self.json(f"{arguments} {scan_flags(self.stopped)}")

    def owners(self, kind):
        return [o for o in self.scan("owners target")["owners"] if o["kind"] == kind]

    def test_only_real_objects_are_counted(self):
        singles = dict.fromkeys(["Copied", "Freed", "Padded", "Registry", "Target"], 1)
        expected = {"OS_queue": 3, "Manual": 3, **singles}
        self.assertEqual(counts(self.scan("heap")["classes"]), expected)

    def test_a_buffer_that_starts_with_many_isas_is_only_possible(self):
        self.assert_has(self.scan("heap Copied"), count=1, possible=[self.address("table")])
        self.assertIn("possible", self.text(f"heap {scan_flags(self.stopped)}"))

    def test_only_guessing_looks_inside_a_buffer(self):
        self.assert_has(self.scan("heap Embedded"), count=0, possible=[])
        # It is only possible where the records around it show the buffer, as nano's do not.
        found = self.scan("heap Embedded --scan guess")
        addresses = found["possible"] + [instance["object"] for instance in found["instances"]]
        self.assertEqual((addresses, found["guessed"]), ([self.address("embedded")], True))

    def test_a_freed_object_has_no_owners(self):
        self.assert_has(self.scan(f"owners {self.address('freed')}"), state="freed", owners=[])

    def test_stale_pointers_are_no_owners(self):
        buffers = [o for o in self.owners("buffer") if o["holder"]]
        self.assertEqual(len(buffers), 1, buffers)
        self.assert_has(
            buffers[0],
            strength="unknown",
            holder=self.address("holder"),
            name="_buffer",
            buffer=self.answers["holder"]["buffer"],
        )
        # Under qemu a thread's record, which has its argument, is in no frame and so no stack.
        self.assertEqual([o for o in self.owners("buffer") if o["name"]], buffers)

    def test_globals(self):
        weak = "weak" if self.stopped.has_side_tables() else "unknown"
        found = {(o["name"], o["strength"]) for o in self.owners("global")}
        self.assertEqual(found, {("gTarget", "unknown"), ("gWeak", weak)})

    def test_stack_variables(self):
        weak = "weak" if self.stopped.has_side_tables() else "unknown"
        found = {(o.get("function"), o["name"], o["strength"]) for o in self.owners("stack")}
        self.assertLessEqual({("main", "target", "unknown"), ("main", "watcher", weak)}, found)

    def test_a_pool_has_a_row_for_each_release(self):
        main = self.stopped.process.GetSelectedThread().GetIndexID()
        # On arm64 the worker's release is parked, and so is found outside the range too.
        expected = {main: 3, 3 - main: 1}
        self.assertEqual(Counter(o["thread"] for o in self.owners("pool")), expected)
        self.assert_has(
            self.scan("owners target"), retain_count=5, unexplained=5 - sum(expected.values())
        )
        text = self.text(f"owners target {scan_flags(self.stopped)}")
        self.assertIn(f"autorelease pool of thread {main} (3 times)", text)

    def test_a_loop_without_arc_is_only_possible(self):
        found = self.scan("cycles")
        steps = {(self.address(name), "_other") for name in ("first", "second")}
        self.assertEqual((found["cycles"], loops(found["possible"])), ([], [steps]))
        self.assertRegex(" ".join(found["notes"]), r"not followed: \d+ references")

    @only_in("qemu-arm64", "qemu-arm64e")
    def test_no_regions_gives_a_partial_answer(self):
        for command in ("heap", "owners target", "cycles"):
            self.assertRegex(self.text(command), "^partial answer: .*no memory regions")
            self.error(f"{command} --scan guess", "no memory regions", "--range")

    @only_in("live", "core")
    def test_a_range_may_start_anywhere(self):
        first, second = (int(self.address(name), 16) for name in ("first", "second"))
        start = min(first, second) - 16
        found = self.json(f"heap Manual --range {start:#x}+{abs(first - second) + 48}")
        self.assertLessEqual({hex(first), hex(second)}, {i["object"] for i in found["instances"]})
        self.error(f"owners target --range {start:#x}+32", "outside --range")
