"""Measuring the hits of a trace, for its test and its benchmark."""

from contextlib import closing

import lldb
from harness.arm64_watchpoints import WatchedProgram
from harness.config import config
from harness.link import RemoteProgram

MOST_EXTRA_ROUND_TRIPS = 6


def trace(program):
    program.debugger.text("trace start thing --keep-running")


def bare_watchpoint(program):
    address = int(program.answers["thing"]["address"], 16)
    point = program.target.WatchAddress(address, 8, False, True, lldb.SBError())
    point.SetIgnoreCount(1 << 30)  # the cheapest way to continue: LLDB runs no command


def requests_of_wave(debugger, prepare, height):
    kind = WatchedProgram if config().emulated else RemoteProgram
    with closing(kind(debugger, "wave", "ready", [height])) as program:
        prepare(program)
        if config().emulated:
            program.proxy.requests.clear()
            program.run_to("done")
            return list(program.proxy.requests)
        with program.link.recording() as traffic:
            program.run_to("done")
        return traffic.packets


def round_trips_per_hit(debugger, prepare):
    """The difference of two runs leaves out what only the first hits and the last stop cost."""
    low, high = (len(requests_of_wave(debugger, prepare, height)) for height in (5, 25))
    return (high - low) / (2 * (25 - 5))
