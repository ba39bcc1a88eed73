"""What the tests of `isa trace` share."""

import re

import lldb
from harness.case import DebuggerTest


def is_lldb_18_or_later():
    """Apple's 1600 counts as 18."""
    version = int(re.search(r"\d+", lldb.SBDebugger.GetVersionString())[0])
    return 18 <= version < 100 or version >= 1600


def lldb_ignores_unchanged_bytes():
    """Whether LLDB has "modify" watchpoints."""
    return is_lldb_18_or_later()


def kinds(trace):
    return [event["kind"] for event in trace["events"]]


def counts(trace):
    return [event["retain_count"] for event in trace["events"]]


def sites(trace):
    return {site["function"]: (site["retains"], site["releases"]) for site in trace["sites"]}


class TraceTest(DebuggerTest):
    def traced(self, *arguments, name="thing", flags=""):
        """traced.m, about to run the scenario in its arguments, with a trace started."""
        program = self.start("traced", "ready", arguments)
        # On a loaded machine a scenario can take more than the ten seconds that a trace allows.
        self.text(f"trace start {name} --keep-running {flags}")
        return program

    def traces(self, name=""):
        return self.json(f"trace report {name}")["traces"]

    def trace(self, name=""):
        (only,) = self.traces(name)
        return only

    def run_to_function(self, program, function):
        point = program.target.BreakpointCreateByName(function, program.executable.name)
        program.process.Continue()
        program.target.BreakpointDelete(point.GetID())
        self.assertEqual(program.frame.GetFunctionName(), function)

    def assert_stopped_by(self, program, reason):
        self.assertEqual(program.process.GetState(), lldb.eStateStopped)
        self.assertEqual(program.process.GetSelectedThread().GetStopReason(), reason)
