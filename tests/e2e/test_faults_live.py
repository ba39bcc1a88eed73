"""The failures that only a live process has: its death, a bad mapping, and a watchpoint's hits."""

import contextlib
import json
import os
import signal
import time

import lldb
from harness import faults
from harness.case import only_in
from harness.every_command import TRACING, by_address, every_command
from harness.fault_case import FaultTest

ENVIRONMENTS = ["live", "qemu-arm64e"]


class LostTarget(FaultTest):
    def kill(self, program):
        """Under qemu, this drops the connection."""
        if program.qemu:
            program.qemu.kill()
            program.qemu.wait()
            return
        pid = program.process.GetProcessID()
        os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            while True:  # until the debug server has seen it die
                time.sleep(0.005)
                os.kill(pid, 0)

    def kill_during(self, program, case, choose_read):
        """Returns the error, if there is one, and starts the program again."""
        reads = faults.reads()
        self.command("settings set target.process.disable-memory-cache true")
        try:
            with reads.failing():
                usual = self.outcome(case)
            self.assertEqual(usual.error, "")
            self.assertNotIn("partial answer", usual.output)
            self.assertEqual(faults.end_session(), 0)
            with reads.failing(choose_read(reads.calls), instead=lambda: self.kill(program)):
                outcome = self.outcome(case)
            self.assert_honest(case, outcome, usual, "killed")
            self.assertEqual(faults.end_session(), 0)
            return outcome.error
        finally:
            self.command("settings set target.process.disable-memory-cache false")
            program.launch("ready")

    def test_the_process_is_killed_in_the_middle_of_each_command(self):
        program = self.start("everything", "ready")
        first_cases = {case.split()[0]: case for case in reversed(every_command(program))}
        for name, case in first_cases.items():
            with self.subTest(case):
                error = self.kill_during(program, case, lambda total: total // 2)
                self.assertIn("" if name == "trace" else "stopped answering", error)

    def test_the_news_of_its_death_is_not_taken_for_memory(self):
        program = self.start("everything", "ready")
        error = self.kill_during(program, "runtime", lambda total: total - 1)
        self.assertIn("stopped answering", error)


@only_in("live")
class BadMapping(FaultTest):
    def test_memory_that_is_mapped_but_cannot_be_read(self):
        """The read fails, and so does the second try, while other memory can still be read."""
        for case in by_address(self.start("everything", "ready")):
            if case.endswith("--json"):
                is_scan = case.startswith(("heap", "owners", "cycles", "snapshot"))
                with self.subTest(case):
                    self.sweep(case, faults.reads(), counts=[2], step=23 if is_scan else 1)

    def test_a_pointer_to_nothing_is_no_failure(self):
        self.start("everything", "ready")
        self.assertNotIn("partial", self.json("dump node"))
        self.assertNotIn("mapped but", self.error("dump 0x7000000000"))

    def test_no_byte_of_the_target_passes_for_a_part_of_the_protocol(self):
        program = self.start("everything", "ready")
        self.command("settings set target.process.disable-memory-cache true")
        self.addCleanup(self.command, "settings clear target.process.disable-memory-cache")
        address = int(program.answers["node"]["address"], 16) + 8
        for content in (b"+", b"-"):
            program.process.WriteMemory(address, content, lldb.SBError())
            self.assertNotIn("stopped answering", self.error(f"dump {address:#x}"))
        for case in every_command(program):
            self.assertNotIn("partial", self.text(case))

    def test_what_is_new_since_a_partial_mark_is_partial(self):
        self.start("everything", "ready")
        with faults.reads().failing():
            self.text("heap --mark")
        # Two failures in a row leave a hole, unless the second is a check that the target answers.
        for first in reversed(range(faults.reads().calls)):
            faults.end_session()
            with faults.reads().failing(first, 2):
                if self.outcome("heap --mark").output.startswith("partial answer"):
                    break
        self.assertTrue(self.json("heap --since")["partial"])


@only_in("live")
class Traces(FaultTest):
    """One round starts a trace, runs touchXx, and reports and stops; a fault strikes one step."""

    def run_on(self):
        """A hit that fails may leave the program stopped at the watchpoint."""
        for _ in range(20):
            self.program.process.Continue()
            if self.program.process.GetThreadByIndexID(1).stop_reason == lldb.eStopReasonBreakpoint:
                return
        self.fail("the program does not get to its checkpoint")

    def round(self, step, fault, first, count):
        """Returns the outcome of the step, or for a run the report, and the step's calls."""
        start, report, stop = [f"{case} --json" for case in TRACING]
        if step != "start":
            self.text(start)
        if step == "report":
            self.run_on()
        with fault.failing(first, count):
            case = {"start": start, "report": report, "stop": stop}.get(step)
            outcome = self.outcome(case) if case else self.run_on()
        calls = fault.calls
        later = self.outcome(report)
        self.outcome(stop)
        self.assertEqual(self.program.target.GetNumWatchpoints(), 0)
        self.assertEqual(faults.end_session(), 0)
        return self.unnumbered(outcome or later), self.unnumbered(later), calls

    def unnumbered(self, outcome):
        if outcome.error:
            return outcome
        result = json.loads(outcome.output)
        for trace in result["traces"]:
            del trace["watchpoint"]
        return outcome._replace(output=json.dumps(result))

    def sweep_step(self, step):
        self.program = self.start("everything", "touched")
        self.run_on()
        for fault in (faults.reads(), faults.allocations()):
            usual, usual_later, total = self.round(step, fault, 0, 0)
            self.assertNotIn("partial", usual.output)
            # Of a run's four hits, the first names the frames and the second is like the rest.
            for first in range(total // 2 if step == "run" else total):
                for count in (1, faults.FOR_EVER):
                    outcome, later, calls = self.round(step, fault, first, count)
                    where = f"{count} failed from call {first} of {total}"
                    self.assert_honest("--json", outcome, usual, where)
                    if step == "report":
                        self.assertEqual(later, usual_later, where)
                    if calls == first + 1:
                        break

    def test_start(self):
        self.sweep_step("start")

    def test_hits(self):
        self.sweep_step("run")

    def test_report(self):
        self.sweep_step("report")

    def test_stop(self):
        self.sweep_step("stop")
