"""A trace beside the user's own debugging: stops, steps, expressions, batch mode and a terminal."""

import lldb
from harness import programs
from harness.config import config
from harness.terminal import Terminal
from trace_case import TraceTest, counts, lldb_ignores_unchanged_bytes, sites

ENVIRONMENTS = ["live"]


class StopFlags(TraceTest):
    def test_at_dealloc(self):
        program = self.traced("life", flags="--stop-at-dealloc")
        program.process.Continue()
        self.assert_stopped_by(program, lldb.eStopReasonWatchpoint)
        self.assertRegex(self.command("bt"), r"(?s)`drop\b.*`life\b")
        self.assertEqual(self.trace()["state"], "deallocated")
        self.error("trace start thing", "deallocating")
        program.run_to("done")

    def test_each_time_the_count_is_reached(self):
        # 1 is also the value that LLDB saw when the watchpoint was made.
        for count, events_at_stops in ((3, [2, 4, 8, 10]), (1, [6, 12])):
            with self.subTest(count):
                program = self.traced("waves", 3, flags=f"--stop-at-count {count}")
                for events in events_at_stops:
                    program.process.Continue()
                    self.assertRegex(self.command("bt"), r"(?s)`(hold|drop)\b.*`waves\b")
                    self.assertEqual(self.json("decode thing")["retain_count"], count)
                    self.assertEqual(len(self.trace()["events"]), events)
                program.run_to("done")
                self.assert_has(self.trace(), retains=6, releases=6, lower_bounds=False)

    def test_a_count_that_is_never_reached_stops_nothing_after_dealloc_either(self):
        program = self.traced("reuse", flags="--stop-at-count 3")
        program.run_to("done")
        self.assertEqual(counts(self.trace()), [0, 0])
        self.assertEqual(program.target.GetNumWatchpoints(), 0)


class OwnDebugging(TraceTest):
    def hits_of(self, program, point):
        """Counts the stops up to the next checkpoint, which must all be at the breakpoint."""
        hits = 0
        while True:
            program.process.Continue()
            ids = [
                thread.GetStopReasonDataAtIndex(0)
                for thread in program.process
                if thread.GetStopReason() == lldb.eStopReasonBreakpoint
            ]
            if program.breakpoint.GetID() in ids:
                return hits
            self.assertIn(point.GetID(), ids)
            hits += ids.count(point.GetID())

    def test_no_breakpoint_is_swallowed_while_other_threads_hit(self):
        program = self.traced("threads", 1)
        self.assertEqual(
            self.hits_of(program, program.target.BreakpointCreateByName("milestone")), 20
        )
        self.assertEqual(self.trace()["retain_count"], 161)

    def test_a_breakpoint_that_does_not_stop_still_does_not(self):
        if not lldb_ignores_unchanged_bytes():
            self.skipTest("an older LLDB stops at every hit that is not continued")
        for option, stops in (("--condition 'round == 7'", 1), ("--auto-continue true", 0)):
            with self.subTest(option):
                program = self.traced("threads", 0)
                point = program.target.BreakpointCreateByName("milestone")
                self.command(f"breakpoint modify {option} {point.GetID()}")
                self.assertEqual(self.hits_of(program, point), stops)
                self.assertEqual(self.trace()["retain_count"], 161)

    def test_a_watchpoint_stops_as_before(self):
        program = self.traced("steps")
        self.command("watchpoint set variable watched")
        program.process.Continue()
        self.assert_stopped_by(program, lldb.eStopReasonWatchpoint)
        self.assertEqual(program.frame.GetFunctionName(), "steps")
        self.assertEqual(counts(self.trace()), [2, 1, 2, 1])
        self.text("trace stop")
        self.assertEqual(program.target.GetNumWatchpoints(), 1)

    def test_a_watchpoint_on_the_isa_is_left_alone(self):
        program = self.start("traced")
        address = int(program.answers["thing"]["address"], 16)
        own = program.target.WatchAddress(address, 8, False, True, lldb.SBError())
        self.error("trace start thing", f"watchpoint delete {own.GetID()}")
        self.assertTrue(own.IsEnabled())

    def test_a_later_watchpoint_on_the_isa_still_stops_the_program(self):
        program = self.traced("steps")
        address = int(program.answers["thing"]["address"], 16)
        program.target.WatchAddress(address, 8, False, True, lldb.SBError())
        for count in (2, 1, 2):
            program.process.Continue()
            self.assertIn("`borrow", self.command("bt"))
            self.assertEqual(self.trace()["retain_count"], count)

    def test_start_in_a_breakpoint_command_and_next_over_the_dealloc(self):
        program = self.start("traced", "ready", ["life"])
        self.command("breakpoint set --name life --command 'isa trace start thing' -G true")
        self.run_to_function(program, "drop")
        self.command("finish")
        self.command("next")
        self.assert_stopped_by(program, lldb.eStopReasonPlanComplete)
        self.assertEqual(program.frame.GetFunctionName(), "life")
        self.assert_has(self.trace(), state="deallocated", retains=1, releases=2)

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
        self.assertFalse(self.trace()["lower_bounds"])

    def test_next_and_finish_while_other_threads_hit(self):
        program = self.traced("threads", 2)
        self.run_to_function(program, "milestone")
        thread = program.process.GetSelectedThread()
        self.command("finish")
        lines = []
        for _ in range(16):
            self.assertEqual(thread.GetFrameAtIndex(0).GetFunctionName(), "threads")
            self.assertEqual(thread.GetStopReason(), lldb.eStopReasonPlanComplete)
            lines.append(thread.GetFrameAtIndex(0).GetLineEntry().GetLine())
            thread.StepOver(lldb.eAllThreads)
        self.assertEqual(lines, lines[:2] * 8)
        self.assertNotEqual(lines[0], lines[1])
        program.run_to("done")
        self.assertEqual(self.trace()["retain_count"], 161)

    def test_a_hit_in_a_target_that_is_not_selected(self):
        program = self.traced("steps")
        self.start("leak")
        program.run_to("done")
        self.assertEqual(self.trace()["retains"], 3)


class UnreportedChanges(TraceTest):
    def test_the_count_is_right_again_at_the_next_hit(self):
        # Among them: whole spills, which leave the isa as it was, and a next hit that borrows.
        for unseen in (2, 200, 255, 256, 600):
            with self.subTest(unseen):
                program = self.traced("halves", unseen)
                self.command("watchpoint disable")
                program.run_to("middle")
                self.command("watchpoint enable")
                program.run_to("done")
                trace = self.trace()
                self.assertTrue(trace["lower_bounds"])
                if unseen >= 255 and not program.has_side_tables():
                    self.assertIn(trace["retain_count"], (None, unseen + 1))
                    continue
                self.assertEqual(counts(trace), [unseen + 1, unseen, unseen + 1])
                self.assertEqual(sites(trace), {None: (unseen, 0), "drop": (0, 1), "hold": (1, 0)})

    def test_an_expression_that_retains(self):
        program = self.traced("halves", 0)
        self.debugger.attempt("expr (void)hold(thing)")
        program.run_to("done")
        self.assertEqual(sites(self.trace()), {None: (1, 0), "drop": (0, 1), "hold": (1, 0)})
        self.assertRegex(self.text("trace report"), r"\Apartial answer: LLDB did not report")

    def test_the_report_notices_a_disabled_or_deleted_watchpoint(self):
        program = self.traced("halves", 5)
        self.command("watchpoint disable")
        program.run_to("middle")
        self.assertIn("watchpoint enable", self.text("trace report"))
        self.assertEqual(self.trace()["retain_count"], 6)
        self.command("watchpoint delete")
        self.assertEqual(self.trace()["state"], "watchpoint_deleted")


class RealLldb(TraceTest):
    def lldb_command(self, *lines):
        lines = [f'plugin load "{config().plugin}"', "b checkpoint_reached", *lines]
        options = [word for line in lines for word in ("-o", line)]
        return [config().lldb, "-x", "--no-use-colors", *options, programs.build("traced")]

    def test_batch_mode_is_silent(self):
        command = self.lldb_command(
            "run wave 20", "isa trace start thing", "continue", "continue", "isa trace report"
        )
        said = programs.run([*command, "-b"])
        self.assertIn("20 retains, 20 releases", said)
        self.assertIn("the process has ended", said)
        self.assertNotRegex(said, "Watchpoint|trace hit|error")
        self.assertEqual(said.count("resuming"), 2)

    def test_a_terminal_shows_only_the_stops_asked_for(self):
        program = programs.build("traced")
        terminal = Terminal(f'file "{program}"', "b checkpoint_reached", "run wave 20")
        self.addCleanup(terminal.close)
        terminal.until("stop reason = breakpoint")
        terminal.until("with watchpoint", "isa trace start thing --stop-at-count 21")
        said = terminal.until("stop reason = watchpoint", "continue")
        self.assertIn("has reached retain count 21", said)
        said += terminal.until("stop reason = breakpoint", "continue")
        self.assertEqual(said.count("stop reason"), 2)
        terminal.until("20 retains, 20 releases", "isa trace report")
