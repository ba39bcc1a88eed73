"""`isa pools` beside the expression that prints a thread's pools.

The stand-in has no _objc_autoreleasePoolPrint, so the baseline needs --runtime, or a Mac. It prints
one thread's entries to the program's stderr, and does not count them by class.
"""

from contextlib import closing

from harness.config import MACOS
from harness.link import RemoteProgram
from harness.session import Program
from measure import amount, faster, median_seconds

ENVIRONMENTS = ["live"]

EXPRESSION = "expr --timeout 0 -- ((void (*)(void))_objc_autoreleasePoolPrint)()"


def bench_expression(debugger):
    for entries, repeat in (100, 11), (10_000, 11), (1_000_000, 3):
        with closing(Program(debugger, "pools", "large", [entries])) as program:
            ours = median_seconds(lambda: debugger.text("pools"), repeat, program.run_to)
            baseline = None
            if program.runtime_has_symbol("_objc_autoreleasePoolPrint"):
                baseline = median_seconds(
                    lambda: debugger.command(EXPRESSION), repeat, program.run_to
                )
            yield faster(f"pools, {entries:,} entries, first after a stop", ours, baseline)


def bench_round_trips(debugger):
    cases = {
        "100 entries": ("large", [100]),
        "1,000,000 entries": ("large", [1_000_000]),
        "41 threads": ("threads", []),
    }
    for name, (checkpoint, arguments) in () if MACOS else cases.items():
        with closing(RemoteProgram(debugger, "pools", checkpoint, arguments)) as program:
            with program.link.recording() as traffic:
                debugger.text("pools")
            yield amount(f"pools, {name}", traffic.round_trips, "round trips")
