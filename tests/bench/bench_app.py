"""Every command on reader.swift, an app in Swift, Objective-C and C++ with 300,000 objects.

Each is the first command in its process or core, so it finds nothing in a cache. bench_link counts
the round trips too, over a link that takes 3 ms for each.
"""

import os
import re
from contextlib import closing

from harness.app import MB, ROUND_TRIP_SECONDS
from harness.config import MACOS, config
from harness.link import RemoteProgram
from harness.programs import Swift
from harness.session import Program
from measure import amount, row, seconds

ENVIRONMENTS = ["live", "core"]

READER = Swift("reader")
ARTICLES = int(os.environ.get("ISA_BENCH_ARTICLES", 100_000))

# A name in braces is that of an object which the program has noted.
BROWSED = [
    "runtime",
    "decode {feed}",
    "dump {feed}",
    "dump {cache}",
    "dump {article} --depth 2",
    "refcount {feed}",
    "class FeedScreen",
    "method FeedScreen viewDidAppear",
    "layout Article",
    "classes",
    "pools",
    "heap",
    "heap Article",
    "heap --retained",
    "owners {article}",
    "owners LiveScreen",
    "cycles",
    "leaks",
    "snapshot {folder}/reader.heapsnapshot",
]
CRASHED = ["crash", "owners {session}"]
TRACE = ["trace start {session}", "trace report"]


def check_none_is_left_out(debugger):
    listed = set(re.findall(r"(?m)^ +(\w+) +-- ", debugger.command("help isa")))
    left_out = listed - {line.split()[0] for line in BROWSED + CRASHED + TRACE}
    assert not left_out, f"no benchmark of {left_out}"


def start_afresh(program, has_crashed):
    program.launch("synchronized" if has_crashed else "browsed")
    if has_crashed:
        program.run_to_crash()


def measure(program, line):
    """Yields the rows of one command. Its output stays in LLDB, so that Python is not timed."""
    addresses = {label: notes["address"] for label, notes in program.answers.items()}
    command = "isa " + line.format(folder=program.folder, **addresses)
    title = re.sub("[{}]", "", line.replace("{folder}/", ""))

    def run():
        result = program.debugger.attempt(command)
        assert result.Succeeded(), result.GetError()

    if not isinstance(program, RemoteProgram):
        yield row(title, seconds(run))
        return
    program.link.delay = ROUND_TRIP_SECONDS
    with program.link.recording() as traffic:
        yield row(f"{title}, slow link", seconds(run))
    yield amount(f"{title}, slow link", traffic.round_trips, "round trips")
    yield amount(f"{title}, slow link", round(traffic.bytes / MB, 3), "MB")


def measure_all(program):
    check_none_is_left_out(program.debugger)
    for line in BROWSED + CRASHED:
        for form in ("", " --json"):
            start_afresh(program, line in CRASHED)
            yield from measure(program, line + form)
    if config().environment != "live":
        return
    start, report = TRACE
    for form in ("", " --json"):
        start_afresh(program, has_crashed=False)
        yield from measure(program, start + form)
        program.run_to("synchronized")
        yield from measure(program, report + form)


def bench_local(debugger):
    with closing(Program(debugger, READER, arguments=[ARTICLES])) as program:
        yield from measure_all(program)


def bench_link(debugger):
    if MACOS or config().environment != "live":  # macOS has no lldb-server
        return
    with closing(RemoteProgram(debugger, READER, arguments=[ARTICLES])) as program:
        yield from measure_all(program)
