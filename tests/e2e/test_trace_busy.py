"""Stopping a program that a trace keeps busy: by Ctrl-C, or by itself after ten seconds."""

import ctypes
import os
import re
import signal
import time
import unittest

from harness import programs
from harness.arm64_watchpoints import watched_terminal
from harness.case import only_in
from harness.config import config
from harness.terminal import PATIENCE, Terminal
from trace_case import TraceTest

ENVIRONMENTS = ["live", "qemu-arm64", "qemu-arm64e"]


def report_in(terminal):
    return terminal.until("lldb version", "isa trace report\nversion")


class BusyProgram(unittest.TestCase):
    def launch(self):
        terminal = Terminal(f'file "{programs.build("busy")}"', "b checkpoint_reached", "run")
        self.addCleanup(terminal.close)
        said = terminal.until("stop reason = breakpoint")
        # It never ends by itself, and can outlive an LLDB that is killed.
        self.addCleanup(os.kill, int(re.search(r"Process (\d+)", said)[1]), signal.SIGKILL)
        return terminal

    def trace(self, flags=""):
        terminal = watched_terminal(self, "busy")[0] if config().emulated else self.launch()
        terminal.until("with watchpoint", f"isa trace start thing {flags}")
        return terminal

    def test_one_ctrl_c_stops_it(self):
        terminal = self.trace("--keep-running")
        for _ in range(8):
            terminal.until("resuming", "continue")
            time.sleep(0.3)  # for the hits to begin
            terminal.press_ctrl_c()
            terminal.until("stop reason")
            report = report_in(terminal)
            self.assertRegex(report, r"retain count 1 -> [12], still traced")
        self.assertRegex(report, r"[1-9]\d* +[1-9]\d* +borrow")

    @only_in("live")
    def test_ctrl_c_reaches_lldb_when_the_hits_have_just_ended(self):
        terminal = self.trace("--stop-at-count 2")
        terminal.until("stop reason", "continue")
        terminal.until("stopped tracing", "isa trace stop")
        terminal.until("resuming", "continue")
        time.sleep(0.2)  # for the program to run
        terminal.press_ctrl_c()
        self.assertIn("signal", terminal.until("stop reason") + terminal.until("\n"))

    def test_it_stops_by_itself_and_says_why(self):
        terminal = self.trace()
        said = terminal.until("stop reason", "continue")
        self.assertRegex(" ".join(said.split()), "Thing .*busy for 10 seconds.*--keep-running")
        report = report_in(terminal)
        self.assertIn("still traced", report)
        self.assertNotIn("lower bounds", report)

    @only_in("live")
    def test_with_the_flag_it_keeps_running(self):
        terminal = self.trace("--keep-running")
        terminal.until("resuming", "continue")
        terminal.watch(13)
        terminal.press_ctrl_c()
        self.assertNotIn("busy for", terminal.until("stop reason"))


def sigint_handler():
    """The handler's address, which comes first in a struct sigaction."""
    action = (ctypes.c_void_p * 32)()
    ctypes.CDLL(None).sigaction(int(signal.SIGINT), None, action)
    return action[0]


@only_in("live")
class SignalHandler(TraceTest):
    def test_none_is_left_however_the_trace_ends(self):
        original = sigint_handler()
        for ending in ("isa trace stop", "watchpoint delete", "process kill"):
            with self.subTest(ending):
                self.traced("steps").run_to("done")
                self.command(ending)
                deadline = time.monotonic() + PATIENCE / 3
                while sigint_handler() != original and time.monotonic() < deadline:
                    time.sleep(0.05)
                self.assertEqual(sigint_handler(), original)
