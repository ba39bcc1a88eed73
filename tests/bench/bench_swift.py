"""heap and leaks on a million Swift objects, beside the same on Objective-C ones.

Closures and arrays have references that depend on their values. They are set beside pairs too.
"""

import statistics
from contextlib import ExitStack

from bench_heap import MILLION, first_time
from harness.programs import Swift
from harness.session import Debugger, Program
from measure import costs, row

ENVIRONMENTS = ["live", "core"]

PROGRAM = Swift("many_objects", is_optimized=True)
GOALS = {"heap": 1.25, "leaks": 1.5}


def in_turns(programs, line):
    """The median time in each program. They take turns, to share any noise."""
    turns = [[first_time(program, line, 1) for program in programs] for _ in range(9)]
    return map(statistics.median, zip(*turns))


def bench_against_objective_c(debugger):
    for shape in ("tree", "pairs", "closures", "arrays"):
        is_same = shape in ("tree", "pairs")
        arguments = [shape if is_same else "pairs", MILLION]
        with Debugger() as other, ExitStack() as running:
            swift = Program(debugger, PROGRAM, arguments=[shape, MILLION])
            running.callback(swift.close)
            objc = Program(other, "many_objects", arguments=arguments)
            running.callback(objc.close)
            assert debugger.json("heap")["count"] >= MILLION // 2
            for line, goal in GOALS.items():
                name = f"{line}, Swift's {shape}"
                ours, baseline = in_turns([swift, objc], line)
                if is_same:
                    yield costs(name, ours, baseline, goal)
                else:
                    yield row(name, ours, baseline, ratio=ours / baseline)
