"""`isa trace` beside conditional breakpoints, and beside a watchpoint that only continues."""

import statistics
from contextlib import closing

import lldb
from harness.arm64_watchpoints import WatchedProgram
from harness.config import config
from harness.session import Program
from hit_costs import MOST_EXTRA_ROUND_TRIPS, bare_watchpoint, round_trips_per_hit, trace
from measure import amount, costs, faster, seconds

ENVIRONMENTS = ["live", "qemu-arm64", "qemu-arm64e"]


def conditional_breakpoints(program):
    for name in ("objc_retain", "objc_release"):
        point = program.target.BreakpointCreateByAddress(
            program.target.FindSymbols(name, lldb.eSymbolTypeCode)[0]
            .GetSymbol()
            .GetStartAddress()
            .GetLoadAddress(program.target)
        )
        point.SetCondition(f"(unsigned long)$arg1 == {program.answers['thing']['address']}")
        point.SetAutoContinue(True)


def seconds_to_done(debugger, prepare, name, *arguments):
    kind = WatchedProgram if config().emulated else Program
    with closing(kind(debugger, name, "ready", arguments)) as program:
        prepare(program)
        return seconds(lambda: program.run_to("done"))


def seconds_per_hit(debugger, prepare):
    return seconds_to_done(debugger, prepare, "wave", 100) / 200


def bench_against_breakpoints(debugger):
    if config().emulated:
        return
    ours = seconds_to_done(debugger, trace, "traced", "traffic", 200) / 200
    baseline = seconds_to_done(debugger, conditional_breakpoints, "traced", "traffic", 5) / 5
    yield faster("trace, 400 calls of which 2 concern the object", ours, baseline, at_least=100)


def bench_hit(debugger):
    round_trips = round_trips_per_hit(debugger, trace)
    if config().emulated and (config().layout == "arm64" or config().runtime):
        # There is no baseline: a bare watchpoint never lets the loop end.
        yield amount("trace, one hit in a load-exclusive loop", round_trips, "round trips")
        time = seconds_per_hit(debugger, trace)
        yield faster("trace, one hit in a load-exclusive loop", time, None)
        return
    extra = round_trips - round_trips_per_hit(debugger, bare_watchpoint)
    name = "trace, one hit beyond a bare watchpoint"
    yield amount(name, extra, "round trips", at_most=MOST_EXTRA_ROUND_TRIPS)
    if config().emulated:
        return  # the time would be the proxy's
    # In turns, so that a change in the machine's load meets both.
    turns = [[seconds_per_hit(debugger, way) for way in (trace, bare_watchpoint)] for _ in range(5)]
    ours, baseline = map(statistics.median, zip(*turns, strict=True))
    yield costs("trace, one hit", ours, baseline, at_most=1.5)
