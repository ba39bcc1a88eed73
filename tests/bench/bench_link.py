"""The commands on a program the size of an app, over a link that takes 3 ms a round trip."""

import time
from contextlib import closing
from functools import partial

from bench_classes import ENTRY, call, method_entry, method_list
from bench_decode import FORMS, decode_by_hand
from harness import app
from harness.config import MACOS
from harness.link import RemoteProgram
from measure import amount, faster, median_seconds, row, seconds

ENVIRONMENTS = ["live"]

C_TYPES = {"B": "bool", "s": "short", "i": "int", "I": "unsigned", "q": "long", "f": "float"}
C_TYPES |= {"Q": "unsigned long", "d": "double", "@": "void *", ":": "char *", "{": "double (*)[2]"}


def relaunch(program):
    program.launch()
    program.link.delay = app.ROUND_TRIP_SECONDS


def dump_by_hand(subject):
    """The cheapest expression for each ivar. It does not name the class of a value."""
    lines = []
    for ivar in subject["ivars"]:
        kind = C_TYPES[ivar["encoding"][0]]
        pointer = kind if "(*)" in kind else f"{kind} *"
        lines.append(f"p *({pointer})({subject['address']} + {ivar['offset']})")
    return lines


def refcount_by_hand(subject):
    """No expression lists weak variables or association keys."""
    return decode_by_hand(subject["address"])[2:]


def class_by_hand(subject):
    count = app.METHODS
    return [
        f"expr -A -- {ENTRY}; struct {{ entry each[{count}]; }} all;"
        f"void **list = {method_list(subject['class_address'])};"
        f"for (int n = 0; n < {count}; n++) all.each[n] = (entry){method_entry('list[n]')}; all"
    ]


def layout_by_hand(_):
    ivars = "(void **)" + call("class_copyIvarList", "cls", "&count")
    getters = ("ivar_getName", "ivar_getTypeEncoding", "ivar_getOffset")
    name, encoding, offset = (call(getter, "list[n]") for getter in getters)
    first = call("objc_getClass", '(void *)"Subject"')
    return [
        "expr -A -- struct entry { char *name, *type; long offset; };"
        f"struct {{ entry each[{len(app.IVARS) + 1}]; }} all; unsigned count, done = 0;"
        f"for (void *cls = {first}; cls; cls = {call('class_getSuperclass', 'cls')}) {{"
        f"void **list = {ivars}; for (int n = 0; n < count; n++)"
        f"all.each[done++] = (entry){{(char *){name}, (char *){encoding}, (long){offset}}}; }} all"
    ]


def classes_by_hand(_):
    """Only the names, gathered in the target and not printed. The call realizes every class."""
    count = len(app.library_classes())
    copy = call("strncpy", "all.names + 32 * n", call("class_getName", "list[n]"), "(void *)32")
    return [
        f"expr -- struct {{ char names[32 * {count}]; }} all;"
        f"void **list = (void **){call('objc_copyClassList', '0')};"
        f"for (int n = 0; n < {count}; n++) {copy}; all"
    ]


BY_HAND = {
    "decode": lambda subject: decode_by_hand(subject["address"]),
    "dump": dump_by_hand,
    "refcount": refcount_by_hand,
    "class": class_by_hand,
    "layout": layout_by_hand,
    "classes": classes_by_hand,
}


def first_and_later(program, lines, repeat):
    """The seconds and the Traffic of the lines: first in a new process, and at a later stop."""

    def run():
        for line in lines:
            program.debugger.command(line)

    relaunch(program)
    with program.link.recording() as first_traffic:
        first = seconds(run)
    program.run_to()
    with program.link.recording() as later_traffic:
        later = seconds(run)
    if repeat > 1:
        later = median_seconds(run, repeat, program.run_to)
    return (first, first_traffic), (later, later_traffic)


def compare(debugger, name):
    if MACOS:  # it has no lldb-server
        return
    budget = app.BUDGETS[name]
    cases = (("first in the process", budget.first), ("at a later stop", budget.later))
    with closing(RemoteProgram(debugger, app.source())) as program:
        by_hand = first_and_later(program, BY_HAND[name](program.answers["subject"]), 1)
        for form in FORMS:
            line = f"isa {app.spell(budget.command, program)}{form}"
            measured = first_and_later(program, [line], 1 if name == "classes" else 5)
            for (case, limit), (ours, traffic), (baseline, theirs) in zip(cases, measured, by_hand):
                title = f"{name}{form}, {case}"
                yield faster(title, ours, baseline)
                yield amount(title, traffic.round_trips, "round trips", limit, theirs.round_trips)
                megabytes = (size / app.MB for size in (traffic.bytes, budget.bytes, theirs.bytes))
                ours, limit, baseline = (round(size, 3) for size in megabytes)
                yield amount(title, ours, "MB", limit, baseline)


bench_decode = partial(compare, name="decode")
bench_dump = partial(compare, name="dump")
bench_refcount = partial(compare, name="refcount")
bench_one_class = partial(compare, name="class")
bench_layout = partial(compare, name="layout")
bench_classes = partial(compare, name="classes")


def reaction(title, delays):
    worst, limit = max(delays), app.SECONDS_TO_CANCEL
    return row(f"{title}, worst of {len(delays)}", worst, goal=f"<= {limit} s", met=worst <= limit)


def bench_ctrl_c(debugger):
    """From the key to the prompt, in the first command of a process."""
    if MACOS:
        return
    with closing(RemoteProgram(debugger, app.source())) as program:
        for name, command in app.CANCELLABLE.items():
            delays = []
            for packet in (2, 300, 1000):
                relaunch(program)
                *_, delay = program.interrupt(f"isa {app.spell(command, program)}", packet)
                if delay is not None:
                    delays.append(delay)
            yield reaction(f"Ctrl-C in {name}", delays)


def bench_timeout(debugger):
    """How long the first command of a process outlasts its --timeout."""
    if MACOS:
        return
    with closing(RemoteProgram(debugger, app.source())) as program:
        for name, command in app.SCANS.items():
            delays = []
            for timeout in (0.1, 1, 3):
                relaunch(program)
                start = time.perf_counter()
                debugger.attempt(f"isa {app.spell(command, program)} --timeout {timeout}")
                delays.append(time.perf_counter() - start - timeout)
            yield reaction(f"--timeout in {name}", delays)
