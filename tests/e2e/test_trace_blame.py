"""Whom `isa trace report` names, and when it names nobody. test_trace_planted.py has many more
programs, generated ones."""

from pathlib import Path

from harness import programs
from harness.arm64_watchpoints import WatchedProgram
from harness.case import only_in
from harness.config import config
from trace_case import TraceTest

ENVIRONMENTS = ["live", "qemu-arm64e"]

# Under qemu the scan is partial, and a thread's pools cannot be found.
needs_whole_scan = only_in("live")


def candidates(trace):
    return {candidate["function"] for candidate in trace["candidates"]}


class BlameTest(TraceTest):
    level = "-O0"

    def start(self, program, checkpoint=None, arguments=()):
        if not config().emulated:
            return super().start(program, checkpoint, arguments)
        started = WatchedProgram(self.debugger, program, checkpoint, arguments)
        self.addCleanup(started.close)
        return started

    def play(self, scenario, source="blame", label="picture"):
        path = Path(config().scratch, f"{source}{self.level}.m")
        text = (programs.PROGRAMS / f"{source}.m").read_text()
        path.write_text(f"{text}// objc-cc: {self.level}\n")
        program = self.start(path, "ready", [scenario])
        self.text(f"trace start {program.answers[label]['address']} --keep-running")
        program.run_to("done")
        return program

    def assert_suspect(self, function, reason):
        trace = self.trace()
        self.assertEqual(trace["suspect"], function, trace["reason"])
        self.assertRegex(trace["reason"], reason)
        if function:
            self.assertEqual(candidates(trace), {function})
        return trace


class AtEachLevel:
    @needs_whole_scan
    def test_a_borrowed_result_is_released_while_a_global_may_own(self):
        self.play("borrowed")
        self.assert_suspect("print_picture", "1 release of a reference that it did not own")

    def test_two_tail_calls_in_a_row(self):
        self.play("jumps")
        trace = self.assert_suspect("last_jump", "died with 1 owner left")
        frames = trace["events"][-1]["frames"]
        self.assertEqual(
            frames[frames.index("last_jump") :][:3], "last_jump first_jump play".split()
        )

    def test_a_method_that_ends_in_the_release(self):
        self.play("method")
        self.assert_suspect("-[Frame discard:]", "died with 1 owner left")

    @needs_whole_scan
    def test_an_autorelease_by_a_function_without_a_hit(self):
        self.play("autorelease")
        self.assert_suspect("defer", "died with 1 owner left, and defer made 1 autorelease")

    @needs_whole_scan
    def test_an_autorelease_that_has_not_drained_yet(self):
        self.play("pending")
        self.assert_suspect("defer", "has 1 retain and 2 owners")

    def test_setters_and_true_owners_are_innocent(self):
        self.play("owner")
        self.assert_suspect("last_jump", "has 1 retain and 2 owners")

    def test_two_unpaired_releases_name_nobody(self):
        self.play("both")
        trace = self.assert_suspect(None, "does not tell the candidates apart")
        self.assertEqual(candidates(trace), {"also_releases", "last_jump"})
        self.assertRegex(self.text("trace report"), r"no suspect: (.*\n)+  candidate: last_jump")

    @needs_whole_scan
    def test_a_retain_that_is_dropped(self):
        self.play("pin")
        self.assert_suspect("pin", "has 2 retains and 1 owner")

    @needs_whole_scan
    def test_a_helper_is_not_blamed_for_the_call_that_is_missing(self):
        self.play("missing_unpin")
        self.assertEqual(candidates(self.assert_suspect(None, "2 retains")), {"pin", "play"})

    @needs_whole_scan
    def test_a_result_is_the_callers_to_release(self):
        self.play("result")
        self.assert_suspect("preview", "1 retain that nothing released or owns")

    @needs_whole_scan
    def test_no_suspect_without_a_bug_in_the_trace(self):
        for scenario, reason in (
            ("stored", "3 retains and 3 owners"),
            ("unknown", "unknown strength"),
            ("earlier", "may lie before the trace"),
            ("death", "died with no owner left"),
        ):
            with self.subTest(scenario):
                self.play(scenario)
                self.assertEqual(candidates(self.assert_suspect(None, reason)), set())

    @needs_whole_scan
    def test_leaks_from_the_middle_of_a_life(self):
        for scenario, suspect, reason in (
            ("context", "-[Page subscribe]", "has 1 retain and no owner"),
            ("getter", "-[Page subscribeThroughGetter]", "has 1 retain and no owner"),
            ("block", "-[Page loseBlock]", "held by 1 leaked block"),
            ("balanced", None, "died with no owner left"),
        ):
            with self.subTest(scenario):
                self.play(scenario, "blame_arc", "self")
                self.assert_suspect(suspect, reason)


class Optimized(AtEachLevel, BlameTest):
    level = "-O2"


class Plain(AtEachLevel, BlameTest):
    level = "-O0"


@only_in("live")
class AtOneLevel(BlameTest):
    def test_a_dealloc_that_lacks_its_release(self):
        self.play("dealloc")
        self.assert_suspect("-[Album dealloc]", "drops _cover without releasing it")

    def test_a_second_run_of_a_function_is_no_owner(self):
        self.play("again", "blame_arc", "self")
        self.assertIn("has 1 retain and no owner", self.trace()["reason"])

    def test_each_event_has_its_pending_releases(self):
        self.play("borrowed")
        events = [(event["kind"], event["pending"]) for event in self.trace()["events"]]
        self.assertEqual(events, [("retain", 0), ("retain", 0), ("release", 1), ("release", 0)])

    def test_a_reused_address_shows_no_over_release(self):
        program = self.play("reused")
        self.assertEqual(program.answers["next"]["address"], program.answers["picture"]["address"])
        self.assertEqual(candidates(self.assert_suspect(None, "in use again")), {"last_jump"})

    def test_a_partial_scan_shows_no_leak(self):
        address = int(self.play("pin").answers["picture"]["address"], 16)
        (trace,) = self.json(f"trace report --range {address:#x}+16")["traces"]
        self.assertIsNone(trace["suspect"])
        self.assertEqual(candidates(trace), {"pin"})

    def test_a_trace_that_is_out_of_date_names_nobody(self):
        program = self.play("pin")
        self.text("trace stop")
        self.assert_suspect("pin", "2 retains")
        program.process.GetSelectedThread().StepInstruction(False)
        self.assertEqual(candidates(self.assert_suspect(None, "ended before this stop")), {"pin"})
        program.process.Continue()
        self.assert_suspect(None, "the process has ended")
