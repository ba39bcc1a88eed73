"""`isa method` beside the expression that gives the IMP, on a chain of 12 classes.

The expression tells neither what the method overrides, nor whether it is cached or swizzled.
"""

from contextlib import closing

from bench_decode import FORMS, count_reads, time_commands
from harness import many_methods
from harness.session import Program
from measure import amount, faster

ENVIRONMENTS = ["live"]


def by_hand(address, selector):
    cls = f"((void *(*)(void *))object_getClass)((void *){address})"
    name = f'((void *(*)(const char *))sel_registerName)("{selector}")'
    return [f"p ((void (*(*)(void *, void *))(void))class_getMethodImplementation)({cls}, {name})"]


def bench_1000_methods_in_all(debugger):
    yield from compare(debugger, 84, goal=50)


def bench_1000_methods_in_each(debugger):
    yield from compare(debugger, 1000, goal=None)


def compare(debugger, methods, goal):
    total = methods * many_methods.DEPTH
    with closing(Program(debugger, many_methods.source(methods))) as program:
        address = program.answers["model"]["address"]  # LLDB turns ASLR off, so it holds
        cases = [
            ("first in the process", program.launch, 7),
            ("first after a stop", program.run_to, 31),
            ("repeated", lambda: None, 301),
        ]
        for kind, selector in (("inherited", many_methods.INHERITED), ("overridden", "layout")):
            line = f"isa method {address} {selector}"
            for case, before, repeat in cases:
                title = f"{kind}, of {total:,}, {case}"
                lines = by_hand(address, selector)
                baseline = time_commands(debugger, lines, min(repeat, 15), before)
                for form in FORMS:
                    ours = time_commands(debugger, [line + form], repeat, before)
                    yield faster(f"method{form}, {title}", ours, baseline, goal)
                before()
                yield amount(f"method, {title}", count_reads(debugger, [line]), "reads")
