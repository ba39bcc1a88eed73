"""Leaving a program in mid-trace: it must live on, and LLDB must not hang."""

import contextlib
import io
import os
import signal
import subprocess
import threading
import time
import unittest

import lldb
from harness import programs
from harness.config import config
from harness.dap import Editor, find_adapter
from harness.link import RemoteProgram
from harness.session import Debugger
from harness.terminal import PATIENCE, Terminal
from trace_case import TraceTest, is_lldb_18_or_later, sites

ENVIRONMENTS = ["live"]

# Just under the 20 seconds for which LLDB waits, at least once, when it has lost its interrupt.
HANG = 19
# Where the hits fall is chance, so each way out of a busy trace is taken more than once.
ROUNDS = 3
TO_FIRST_STOP = ["breakpoint set --one-shot true --name borrow", "continue"]


class AttachedTest(unittest.TestCase):
    def run_program(self):
        program = subprocess.Popen([programs.build("busy")], stdout=subprocess.PIPE)
        self.enterContext(program)
        self.addCleanup(program.kill)
        program.stdout.readline()
        return program

    def assert_lives_on(self, program):
        """The program retains the object again before it exits."""
        program.send_signal(signal.SIGCONT)  # an old lldb-server can leave its SIGSTOP pending
        program.send_signal(signal.SIGUSR1)
        self.assertEqual(program.wait(PATIENCE), 0)


class AtThePrompt(AttachedTest):
    def trace(self, program, is_busy, stdin=None):
        commands = [f"process attach --pid {program.pid}", *TO_FIRST_STOP, "isa trace start thing"]
        terminal = Terminal(*commands, stdin=stdin)
        self.addCleanup(terminal.close)
        terminal.until("with watchpoint")
        if is_busy and stdin:
            terminal.lldb.stdin.write(b"continue\n")
            terminal.lldb.stdin.flush()
        elif is_busy:
            terminal.type("continue\n")
        if is_busy:
            terminal.until("resuming")
            time.sleep(0.2)  # for the hits to begin
        return terminal

    def each_trace(self, leave, stdin=None, busy_rounds=ROUNDS):
        for is_busy in [False] + [True] * busy_rounds:
            with self.subTest(is_busy=is_busy):
                program = self.run_program()
                terminal = self.trace(program, is_busy, stdin)
                leave(terminal)
                self.assertEqual(terminal.wait_for_exit(HANG), 0)
                self.assert_lives_on(program)

    def leave_by(self, command):
        self.each_trace(lambda terminal: terminal.type(f"{command}\nquit\n"))

    def test_quit(self):
        self.each_trace(lambda terminal: terminal.type("quit\n"))

    def test_end_of_input(self):
        # An older LLDB kills a program that is running at that point, with or without a trace.
        rounds = ROUNDS if is_lldb_18_or_later() else 0
        self.each_trace(lambda terminal: terminal.lldb.stdin.close(), subprocess.PIPE, rounds)

    def test_detach(self):
        self.leave_by("detach")

    def test_process_detach(self):
        self.leave_by("process detach")

    def test_target_delete(self):
        self.leave_by("target delete")

    def test_process_kill_returns(self):
        for _ in range(ROUNDS):
            program = self.run_program()
            terminal = self.trace(program, is_busy=True)
            terminal.type("process kill\nquit\n")
            self.assertEqual(terminal.wait_for_exit(HANG), 0)
            self.assertEqual(program.wait(PATIENCE), -signal.SIGKILL)

    def test_detach_through_the_api(self):
        self.leave_by("script lldb.debugger.GetSelectedTarget().GetProcess().Detach()")


class ThroughTheApi(AttachedTest):
    def trace(self, debugger, program):
        for command in (f"process attach --pid {program.pid}", *TO_FIRST_STOP):
            debugger.command(command)
        debugger.text("trace start thing")
        return debugger.sb.GetSelectedTarget()

    def test_destroying_the_debugger(self):
        program = self.run_program()
        with Debugger() as debugger:
            self.trace(debugger, program)
        self.assert_lives_on(program)

    def test_a_trace_in_another_target_goes_on(self):
        left, kept = self.run_program(), self.run_program()
        with Debugger() as debugger:
            first = self.trace(debugger, left)
            debugger.command(f'target create "{programs.build("busy")}"')
            self.trace(debugger, kept)
            self.assertTrue(first.GetProcess().Detach().Success())
            self.assert_lives_on(left)
            for command in TO_FIRST_STOP:
                debugger.command(command)
            (trace,) = debugger.json("trace report")["traces"]
            self.assertEqual(sites(trace), {"borrow": (1, 1)})
        self.assert_lives_on(kept)


class AtTheEndOfAHit(TraceTest):
    """LLDB prints a hit's values and then enables the watchpoint again, without its API lock."""

    def test_a_detach_at_that_moment(self):
        program = RemoteProgram(self.debugger, "busy", "ready", [])
        self.addCleanup(program.close)
        self.text("trace start thing --stop-at-count 2")
        program.target.DeleteAllBreakpoints()
        debugger, pid = self.debugger.sb, program.process.GetProcessID()
        detach = threading.Thread(target=program.process.Detach)
        has_begun = threading.Event()

        class Output(io.StringIO):
            def write(self, text):
                if "old value" in text:
                    detach.start()
                    has_begun.wait(PATIENCE)
                return len(text)

        def hold_first_packet_of_detach(_):
            if detach.ident and not has_begun.is_set():
                has_begun.set()
                time.sleep(0.5)  # for the hit's last packet to queue up behind it

        self.addCleanup(debugger.SetOutputFile, debugger.GetOutputFile())
        debugger.SetOutputFile(lldb.SBFile.Create(Output(), borrow=True))
        self.addCleanup(debugger.SetAsync, False)
        debugger.SetAsync(True)
        with program.link.recording(hold_first_packet_of_detach) as traffic:
            program.process.Continue()
            while not detach.ident:  # taking the stop's event runs the hit
                self.assertTrue(debugger.GetListener().WaitForEvent(PATIENCE, lldb.SBEvent()))
            detach.join()
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        sent = [packet[:2] for packet in traffic.packets if packet.startswith(("Z2", "z2", "D"))]
        self.assertEqual(sent[sent.index("D;") - 1], "z2")


class InAnEditor(AttachedTest):
    def test_disconnect(self):
        for is_busy in [False] + [True] * ROUNDS:
            with self.subTest(is_busy=is_busy):
                program = self.run_program()
                editor = Editor(find_adapter(), os.environ)
                self.addCleanup(editor.close)
                editor.request("initialize", adapterID="lldb-dap", pathFormat="path")
                editor.send(
                    "attach",
                    pid=program.pid,
                    program=str(programs.build("busy")),
                    initCommands=[f'plugin load "{config().plugin}"'],
                )
                editor.wait_for(event="initialized")
                editor.request("setFunctionBreakpoints", breakpoints=[{"name": "borrow"}])
                editor.request("configurationDone")
                thread = editor.wait_for(event="stopped")["body"]["threadId"]
                editor.request("setFunctionBreakpoints", breakpoints=[])
                answer = editor.request(
                    "evaluate", expression="`isa trace start thing", context="repl"
                )
                self.assertIn("with watchpoint", answer["result"])
                if is_busy:
                    editor.request("continue", threadId=thread)
                    time.sleep(0.2)  # for the hits to begin
                editor.request("disconnect", terminateDebuggee=False)
                self.assert_lives_on(program)


class Exec(TraceTest):
    def run_past_exec(self):
        program = self.start("busy", "ready", ["exec"])
        self.command("settings set target.process.stop-on-exec false")
        self.text("trace start thing")
        program.run_to("after exec")
        return program

    def test_the_trace_ends_with_the_events_of_the_old_image(self):
        program = self.run_past_exec()
        self.assert_has(self.trace(), state="process_ended", retain_count=1)
        self.assertEqual(sites(self.trace()), {"borrow": (1, 1)})
        self.assertEqual(program.target.GetNumWatchpoints(), 0)
        before = program.process.GetStopID()
        program.run_to("done")
        self.assertLessEqual(program.process.GetStopID() - before, 2)

    def test_an_object_of_the_new_image_can_be_traced(self):
        program = self.run_past_exec()
        self.assertIn("retain count 6", self.text("trace start thing"))
        program.run_to("done")
        self.assert_has(self.traces()[-1], state="tracing", retains=1, releases=1)


class Settings(TraceTest):
    def test_the_interrupt_timeout_is_the_users_again_after_the_last_trace(self):
        program = self.start("traced", "ready", ["life"])
        self.command("settings set target.process.interrupt-timeout 45")
        self.text("trace start thing")
        self.text("trace start others[2]")
        self.text("trace stop others[2]")
        self.assertIn("= 3", self.command("settings show target.process.interrupt-timeout"))
        program.run_to("done")
        self.text("trace report")
        self.assertIn("= 45", self.command("settings show target.process.interrupt-timeout"))
