"""Traces under arm64's watchpoints, which fire before the store and make a store-exclusive fail.

The stand-in has load-exclusive loops in the arm64 layout, and compare-and-swap in arm64e.
"""

import collections
import re
import time

import lldb
from harness.arm64_machine import PC
from harness.arm64_watchpoints import WatchedProgram, watched_terminal
from harness.case import only_in
from harness.config import config
from harness.terminal import PATIENCE
from trace_case import TraceTest, counts, is_lldb_18_or_later, kinds, sites

ENVIRONMENTS = ["qemu-arm64", "qemu-arm64e"]


def in_one_layout(test):
    """For what does not depend on the runtime."""
    return test if config().runtime else only_in("qemu-arm64")(test)


def writes(program):
    """LLDB's requests to write memory or registers, or to set an ordinary breakpoint."""
    return [request for request in program.proxy.requests if re.match("[MXPG]|Z0", request)]


class WatchedTest(TraceTest):
    def start(self, program, checkpoint=None, arguments=()):
        started = WatchedProgram(self.debugger, program, checkpoint, arguments)
        self.addCleanup(started.close)
        return started

    def own_loop(self, *arguments):
        program = self.start("own_loops", "ready", arguments)
        self.text("trace start thing --keep-running")
        return program

    def run_thread_to_function(self, program, number, function):
        point = program.target.BreakpointCreateByName(function)
        point.SetThreadIndex(number)
        while point.GetHitCount() == 0:
            program.process.Continue()
        program.target.BreakpointDelete(point.GetID())

    def assert_nothing_is_held(self, program):
        self.assertFalse([thread for thread in program.process if thread.IsSuspended()])
        self.assertEqual(program.proxy.free_debug_registers, 6)


class Events(WatchedTest):
    def test_a_whole_life_with_no_memory_written(self):
        program = self.traced("life")
        program.proxy.requests.clear()
        program.run_to("done")
        trace = self.trace()
        self.assertEqual(
            kinds(trace),
            ["retain", "weak", "associate", "set_class", "release", "release", "dealloc"],
        )
        self.assertEqual(sites(trace), {"hold": (1, 0), "drop": (0, 2)})
        self.assert_has(trace, state="deallocated", lower_bounds=False)
        # The one ordinary breakpoint is the checkpoint's, which LLDB steps over.
        self.assertEqual(len(writes(program)), 1)
        self.assertEqual(program.target.GetNumBreakpoints(), 1)

    @in_one_layout
    def test_threads_through_a_spill_and_a_borrow(self):
        program = self.start("spills", "ready")
        for name in ("rising", "falling"):
            self.text(f"trace start {name} --keep-running")
        program.run_to("done")
        for trace, step, name in zip(self.traces(), (1, -1), ("rising", "falling"), strict=True):
            first = trace["first_retain_count"]
            self.assertEqual(counts(trace), [first + step * i for i in range(1, 13)])
            threads = collections.Counter(event["thread"] for event in trace["events"])
            self.assertEqual(threads, {2: 4, 3: 4, 4: 4})
            self.assertEqual(self.json(f"refcount {name}")["retain_count"], first + step * 12)

    def test_a_block(self):
        self.traced("blocks", name="block").run_to("done")
        self.assertEqual(kinds(self.trace()), ["retain", "release", "release", "dealloc"])

    def test_two_objects(self):
        program = self.traced("several", name="others[2]")
        self.text("trace start others[3]")
        program.run_to("done")
        self.assertEqual([counts(trace) for trace in self.traces()], [[2, 3, 4], [2, 3, 4, 5]])

    def test_a_hit_in_a_target_that_is_not_selected(self):
        program = self.traced("steps")
        other = self.start("own_loops", "ready", ["plain"])
        program.process.Continue()
        self.assertEqual(self.debugger.sb.GetSelectedTarget(), other.target)
        self.assertEqual(other.target.GetNumBreakpoints(), 1)
        program.select()
        self.assertEqual(counts(self.trace()), [2, 1, 2, 1, 2])

    def test_a_finished_traces_watchpoint_does_not_hang_the_next_object(self):
        self.traced("reuse").run_to("done")
        self.assertEqual(counts(self.trace()), [0, 0])


class OwnLoops(WatchedTest):
    def test_a_loop_in_the_program(self):
        self.own_loop("plain").run_to("done")
        self.assertEqual(sites(self.trace()), {"plain": (10, 5)})

    @in_one_layout
    def test_every_store_of_every_thread_is_its_own(self):
        for loop in ("plain", "two_stores"):
            with self.subTest(loop):
                program = self.own_loop(loop, 3)
                program.run_to("done")
                trace = self.trace()
                made = collections.defaultdict(list)
                for event in trace["events"]:
                    made[event["thread"]].append(event["kind"])
                self.assertEqual(list(made.values()), [["retain", "retain", "release"] * 5] * 4)
                self.assert_has(trace, retain_count=21, lower_bounds=False)

    @in_one_layout
    def test_a_loop_that_is_not_understood_ends_the_trace_and_not_the_program(self):
        for loop, threads, reason in (
            ("calls", 0, "calls, returns or waits"),
            ("calls", 2, "calls, returns or waits"),
            ("leaves", 0, "keeps leaving without a store"),
        ):
            with self.subTest(loop, threads=threads):
                program = self.own_loop(loop, threads)
                program.process.Continue()
                self.assert_nothing_is_held(program)
                report = " ".join(self.text("trace report").split())
                self.assertRegex(report, f"loop at 0x\\w+ in {loop}, as it {reason}")
                self.assert_has(self.trace(), state="watchpoint_deleted", events=[])
                program.run_to("done")
                self.assertEqual(self.json("decode thing")["retain_count"], 6 + 5 * threads)

    @in_one_layout
    def test_without_debug_registers_it_gives_up_and_writes_nothing(self):
        program = self.traced("steps")
        program.breakpoint.SetEnabled(False)
        program.proxy.free_debug_registers = 2
        program.proxy.requests.clear()
        program.process.Continue()
        self.assertEqual(writes(program), [])
        self.assertEqual(program.proxy.free_debug_registers, 2)
        report = " ".join(self.text("trace report").split())
        self.assertRegex(report, r"hardware breakpoints ran out \(it needs [3-6]\)")
        program.breakpoint.SetEnabled(True)
        program.run_to("done")
        self.assertEqual(self.json("decode thing")["retain_count"], 2)

    @in_one_layout
    def test_a_thread_that_reaches_no_exit_is_interrupted(self):
        program = self.start("busy", "ready")
        self.text("trace start thing")
        machine, own = program.proxy.machine, set(program.proxy.machine.breakpoints)
        program.proxy.on_request = lambda _: machine.breakpoints.intersection_update(own)
        program.process.Continue()
        self.assertRegex(" ".join(self.text("trace report").split()), "reached no exit in time")
        self.assertLessEqual(set(sites(self.trace())), {None})
        self.assert_nothing_is_held(program)


class Threads(WatchedTest):
    @only_in("qemu-arm64e")
    def test_the_count_is_exact(self):
        self.traced("threads", 0).run_to("done")
        self.assertEqual(self.trace()["retain_count"], 161)

    @in_one_layout
    def test_a_thread_that_the_user_has_suspended_stays_so(self):
        program = self.own_loop("plain", 1)
        self.run_thread_to_function(program, 2, "add_and_take")
        held = program.process.GetThreadByIndexID(2)
        pc = held.GetFrameAtIndex(0).GetPC()
        held.Suspend()
        join = program.target.BreakpointCreateByName("pthread_join")
        program.process.Continue()
        self.assertEqual(join.GetHitCount(), 1)
        self.assertTrue(held.IsSuspended())
        self.assertEqual(program.proxy.machine.threads[held.GetThreadID()].registers[PC], pc)
        self.assert_has(self.trace(), retains=10, releases=5)

    @in_one_layout
    def test_a_thread_is_not_starved_by_anothers_breakpoint(self):
        program = self.own_loop("plain", "spin")
        program.proxy.machine.chance_to_stop_together = 1
        program.target.BreakpointCreateByName("spin_once").SetAutoContinue(True)
        while program.breakpoint.GetHitCount() < 2:  # before LLDB 18, each of these hits is a stop
            program.process.Continue()
        self.assertIn("keep stopping at the same", " ".join(self.text("trace report").split()))
        self.assertEqual(self.json("decode thing")["retain_count"], 6)


class OwnDebugging(WatchedTest):
    def test_stop_at_dealloc(self):
        program = self.traced("life", flags="--stop-at-dealloc")
        program.process.Continue()
        self.assertRegex(self.command("bt"), r"(?s)`drop\b.*`life\b")
        self.assertEqual(self.trace()["state"], "deallocated")
        self.error("trace start thing", "deallocating")
        self.assert_nothing_is_held(program)
        program.run_to("done")

    def test_stop_at_count(self):
        program = self.traced("waves", 3, flags="--stop-at-count 3")
        for events in (2, 4, 8, 10):
            program.process.Continue()
            self.assertRegex(self.command("bt"), r"(?s)`(hold|drop)\b.*`waves\b")
            self.assertEqual(self.json("decode thing")["retain_count"], 3)
            self.assertEqual(len(self.trace()["events"]), events)
        program.run_to("done")
        self.assert_has(self.trace(), retains=6, releases=6, lower_bounds=False)

    @in_one_layout
    def test_stop_at_count_among_threads(self):
        program = self.traced("threads", 0, flags="--stop-at-count 20")
        program.process.Continue()
        self.assertEqual(self.json("decode thing")["retain_count"], 20)
        self.assertEqual(counts(self.trace()), list(range(2, 21)))
        self.assert_nothing_is_held(program)
        self.text("trace stop")
        program.run_to("done")

    def test_next_and_finish(self):
        program = self.traced("steps")
        self.run_to_function(program, "steps")
        line = program.frame.GetLineEntry().GetLine()
        self.command("next")
        self.assert_stopped_by(program, lldb.eStopReasonPlanComplete)
        self.assertEqual(program.frame.GetLineEntry().GetLine(), line + 1)
        self.command("finish")
        self.assertEqual(program.frame.GetFunctionName(), "main")
        self.assertEqual(counts(self.trace()), [2, 1, 2, 1, 2])

    @in_one_layout
    def test_next_and_finish_while_other_threads_hit(self):
        if not is_lldb_18_or_later():
            self.skipTest("LLDB 14 forgets a step that ends as another thread hits a watchpoint")
        program = self.own_loop("plain", 2)
        self.run_thread_to_function(program, 1, "add_and_take")
        thread = program.process.GetThreadByIndexID(1)
        lines = []
        for _ in range(10):
            thread.StepOver(lldb.eAllThreads)
            # LLDB forgets the reason if it has to step another thread over a store meanwhile.
            if thread.GetStopReason() == lldb.eStopReasonPlanComplete:
                self.assertEqual(program.process.GetSelectedThread(), thread)
            lines.append(thread.GetFrameAtIndex(0).GetLineEntry().GetLine())
        self.assertEqual(lines[:5], lines[5:])
        self.assertEqual(len(set(lines)), 5)
        self.command("finish")
        self.assertEqual(thread.GetFrameAtIndex(0).GetFunctionName(), "main")
        program.run_to("done")
        self.assert_has(self.trace(), retains=30, releases=15, lower_bounds=False)

    @in_one_layout
    def test_no_breakpoint_is_swallowed_while_other_threads_hit(self):
        program = self.own_loop("plain", 2)
        point = program.target.BreakpointCreateBySourceRegex("-one", lldb.SBFileSpec("own_loops.m"))
        stops = 0
        while program.breakpoint.GetHitCount() < 2:
            program.process.Continue()
            reasons = [thread.GetStopDescription(99) for thread in program.process]
            stops += reasons.count(f"breakpoint {point.GetID()}.1")
        self.assertEqual(stops, 15)
        self.assert_has(self.trace(), retains=30, releases=15, lower_bounds=False)

    @in_one_layout
    def test_a_breakpoint_in_the_loop_stops_the_program(self):
        program = self.own_loop("plain")
        loop = program.target.FindSymbols("plain")[0].GetSymbol().GetStartAddress()
        point = program.target.BreakpointCreateBySBAddress(loop)
        for hits in (1, 2, 3):
            program.process.Continue()
            self.assertEqual(
                (program.frame.GetFunctionName(), point.GetHitCount()), ("plain", hits)
            )
            self.assert_nothing_is_held(program)
        point.SetEnabled(False)
        program.run_to("done")
        self.assertEqual(sites(self.trace()), {"plain": (10, 5)})

    @in_one_layout
    def test_its_breakpoints_are_hidden_and_its_stops_run_no_hook(self):
        if not is_lldb_18_or_later():
            self.skipTest("LLDB 14 runs the hooks when it steps over a watchpoint")
        program = self.own_loop("plain")
        self.command("target stop-hook add -o 'breakpoint set --name never_called'")
        self.command("target stop-hook add -o 'breakpoint set --name never_run'")
        self.command("target stop-hook disable 2")
        program.run_to("done")
        listed = re.findall(r"(?m)^\d+: (.*?),", self.command("breakpoint list --brief"))
        self.assertEqual(listed, ["name = 'checkpoint_reached'", "name = 'never_called'"])
        self.command("breakpoint enable")
        self.assert_nothing_is_held(program)


@in_one_layout
class AtThePrompt(TraceTest):
    def test_a_terminal_shows_only_the_stops_asked_for(self):
        terminal, _ = watched_terminal(self, "traced", "wave", "20")
        terminal.until("with watchpoint", "isa trace start thing --stop-at-count 21")
        said = terminal.until("stop reason", "continue")
        self.assertIn("has reached retain count 21", said)
        said += terminal.until("stop reason = breakpoint", "continue")
        self.assertEqual(said.count("stop reason"), 2)
        self.assertNotRegex(said, "warning|error")

    def test_it_says_why_it_gives_up(self):
        terminal, _ = watched_terminal(self, "own_loops", "calls")
        terminal.until("with watchpoint", "isa trace start thing")
        said = " ".join(terminal.until("stop reason", "continue").split())
        self.assertRegex(said, "Thing is no longer traced: .* loop at 0x.* in calls")
        said = terminal.until("stop reason", "continue") + terminal.until("\n")
        self.assertIn("stop reason = breakpoint 1.1", said)

    def test_leaving_in_the_middle_of_a_turn_leaves_nothing_set(self):
        api = "script lldb.debugger.GetSelectedTarget().GetProcess().Detach()"
        # While it sets the breakpoints, while the thread runs, and while it lifts them.
        moments = (r"Z1", r"vCont;s", r"c|vCont;c", r"Z2")
        ways = [("process detach", moment) for moment in moments]
        for command, moment in [*ways, (api, moments[2]), ("quit", moments[2])]:
            with self.subTest(command, moment=moment):
                self.leave(command, moment)

    def leave(self, command, moment):
        terminal, proxy = watched_terminal(self, "busy")
        terminal.until("with watchpoint", "isa trace start thing --keep-running")

        def type_in_a_turn(request):
            if proxy.free_debug_registers < 6 and re.match(moment, request):
                proxy.on_request = lambda _: None
                terminal.type(f"{command}\nquit\n")
                time.sleep(0.2)  # for LLDB to begin on it

        proxy.on_request = type_in_a_turn
        terminal.until("resuming", "continue")
        self.assertEqual(terminal.wait_for_exit(PATIENCE), 0)
        if command == "quit":  # LLDB kills a program that it has connected to
            return
        self.assertEqual(proxy.requests[-1], "D")
        self.assertEqual((proxy.machine.breakpoints, proxy.machine.watchpoints), (set(), set()))
