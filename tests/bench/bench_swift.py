"""heap and leaks on a million Swift objects, beside the same on Objective-C ones.

Closures and arrays have references that depend on their values. They are set beside pairs too.
"""

import gc
from contextlib import closing

import lldb
from bench_heap import MILLION, first_time
from harness.programs import Swift
from harness.session import Program
from measure import costs, row

ENVIRONMENTS = ["live", "core"]

SWIFT = Swift("many_objects", is_optimized=True)
GOALS = {"heap": 1.25, "leaks": 1.5}


def times_in(debugger, program, shape):
    # The two kinds of program may have two libcs, and LLDB would add the cached one to a core.
    gc.collect()
    lldb.SBDebugger.MemoryPressureDetected()
    with closing(Program(debugger, program, arguments=[shape, MILLION])) as stopped:
        assert debugger.json("heap")["count"] >= MILLION // 2
        return {line: first_time(stopped, line, 9) for line in GOALS}


def bench_against_objective_c(debugger):
    baselines = {shape: times_in(debugger, "many_objects", shape) for shape in ("tree", "pairs")}
    for shape in (*baselines, "closures", "arrays"):
        for line, ours in times_in(debugger, SWIFT, shape).items():
            name, baseline = (
                f"{line}, Swift's {shape}",
                baselines.get(shape, baselines["pairs"])[line],
            )
            if shape in baselines:
                yield costs(name, ours, baseline, GOALS[line])
            else:
                yield row(name, ours, baseline, ratio=ours / baseline)
