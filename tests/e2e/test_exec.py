"""What isa keeps about a process ends when the process executes a program, even the same one."""

import lldb
from harness.case import DebuggerTest

ENVIRONMENTS = ["live"]


class Mark(DebuggerTest):
    def marked(self, stops_on_exec):
        self.command(f"settings set target.process.stop-on-exec {stops_on_exec}")
        program = self.start("exec_again", "started", ["once", "twice"])
        self.text("heap --mark")
        return program

    def assert_mark_ends(self, program):
        program.run_to("unloaded a library")
        self.text("heap --since")
        program.run_to("started")
        self.error("heap --since", "earlier run")

    def test_with_no_stop_at_the_exec(self):
        program = self.marked("false")
        self.assert_mark_ends(program)
        self.text("heap --mark")
        self.assert_mark_ends(program)

    def test_with_no_command_at_the_exec_stop(self):
        program = self.marked("true")
        program.run_to("unloaded a library")
        program.process.Continue()
        reason = program.process.GetSelectedThread().GetStopReason()
        self.assertEqual(reason, lldb.eStopReasonExec)
        program.run_to("started")
        self.error("heap --since", "earlier run")
        self.assertEqual(self.json("decode object")["retain_count"], 1)
