"""`isa decode` and `isa dump` beside the LLDB commands that give the same answers.

Both sides are given the address. LLDB can call no function in a core or under qemu-user, so
decode has no baseline there.
"""

import re
from contextlib import closing
from pathlib import Path

from harness.config import config
from harness.programs import runtime_facts
from harness.session import Program
from measure import amount, faster, median_seconds

ENVIRONMENTS = ["live", "core", "qemu-arm64e"]

FORMS = ("", " --json")
C_TYPES = {"i": "int", "d": "double", "q": "long", "B": "bool", "@": "void *"}


def decode_by_hand(address):
    return [
        f"x/6gx {address}",
        f"p/x *(unsigned long *){address} & {runtime_facts()['class_mask']}",
        f"p ((const char *(*)(void *))object_getClassName)((void *){address})",
        f"p ((unsigned long (*)(void *))_objc_rootRetainCount)((void *){address})",
    ]


def dump_by_hand(model):
    """The cheapest expression for each ivar: a cast, which LLDB interprets without a call."""
    return [
        f"p *({C_TYPES[ivar['encoding']]} *)({model['address']} + {ivar['offset']})"
        for ivar in model["ivars"]
    ]


def time_commands(debugger, lines, repeat, before=lambda: None):
    """The median time of the lines together, after one run to warm up and to see that they work."""
    for line in lines:
        debugger.command(line)
    return median_seconds(lambda: [debugger.attempt(line) for line in lines], repeat, before)


def compare(program, name, by_hand, goal_first, goal_repeated):
    """Rows for `isa NAME`: as the first command after a stop, and repeated at one stop."""
    debugger = program.debugger
    cases = [("first after a stop", program.run_to, 15, goal_first)]
    cases += [("repeated", lambda: None, 501, goal_repeated)]
    if config().environment == "live":  # LLDB turns ASLR off, so the address holds
        cases += [("first in the process", program.launch, 15, goal_first)]
    for case, before, repeat, goal in cases:
        baseline = time_commands(debugger, by_hand, 15, before) if by_hand else None
        for form in FORMS:
            line = f"isa {name} {program.answers['model']['address']}{form}"
            ours = time_commands(debugger, [line], repeat, before)
            # Each stop of a core is a new target, so everything is looked up afresh.
            fresh = config().environment == "core" and before == program.run_to
            title = f"{name}{form}, {'first on a new core' if fresh else case}"
            yield faster(title, ours, baseline, None if fresh else goal)


def bench_decode(debugger):
    with closing(Program(debugger, "twenty_ivars")) as program:
        by_hand = decode_by_hand(program.answers["model"]["address"])
        calls_work = config().environment == "live"
        yield from compare(program, "decode", by_hand if calls_work else None, 50, 500)


def bench_depths(debugger):
    """An object with a count in the side table, whose class was seen at an earlier stop."""
    if config().environment != "live":
        return
    with closing(Program(debugger, "deep_chain")) as program:
        for subject in list(program.answers.values()):
            address, depth = subject["address"], len(subject["superclasses"])
            assert debugger.json(f"decode {address}")["retain_count"] == subject["retain_count"]
            baseline = time_commands(debugger, decode_by_hand(address), 15, program.run_to)
            for form in FORMS:
                ours = time_commands(debugger, [f"isa decode {address}{form}"], 31, program.run_to)
                title = f"decode{form}, side-table count, depth {depth}, first after a stop"
                yield faster(title, ours, baseline, at_least=100)


def bench_dump(debugger):
    with closing(Program(debugger, "twenty_ivars")) as program:
        by_hand = dump_by_hand(program.answers["model"])
        assert len(by_hand) == 20
        yield from compare(program, "dump", by_hand, 50, 50)


def count_reads(debugger, lines):
    """How many memory-read packets the lines send to the debug server."""
    log = Path(config().scratch, "packets")
    log.unlink(missing_ok=True)
    debugger.command(f'log enable --file "{log}" gdb-remote packets')
    # With its first packet, LLDB logs the earlier ones that it remembers.
    debugger.command("process plugin packet send qC")
    history = log.stat().st_size
    for line in lines:
        debugger.command(line)
    debugger.command("log disable gdb-remote packets")
    packets = log.read_bytes()[history:].decode(errors="replace")
    return len(re.findall(r"send packet: \$[mx][0-9a-f]+,[0-9a-f]+#", packets))


def bench_reads(debugger):
    if config().environment == "core":
        return
    with closing(Program(debugger, "twenty_ivars")) as program:
        address = program.answers["model"]["address"]
        reads = count_reads(debugger, [f"isa decode {address}"])
        yield amount("decode, first in the process", reads, "reads", at_most=12)
        for name, limit in (("decode", 12), ("dump", None)):
            program.run_to()
            reads = count_reads(debugger, [f"isa {name} {address}"])
            yield amount(f"{name}, first after a stop", reads, "reads", at_most=limit)
