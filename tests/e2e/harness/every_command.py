"""Uses of every command on programs/everything.m, for the tests that must leave none out."""

import re

from .config import config
from .heap import scan_flags

CASES = {
    "class": ["class node", "class node --cache"],
    "classes": ["classes --sort padding"],
    "crash": ["crash {scan}"],
    "cycles": ["cycles {scan}", "cycles node --dot {dot} {scan}"],
    "decode": ["decode node", "decode retains[7]", "decode block", "decode --word {isa}"],
    "dump": ["dump node --depth 1", "dump block"],
    "heap": [
        "heap {scan}",
        "heap node {scan}",
        "heap --mark {scan}",
        "heap --scan guess {scan}",
        "heap N* --retained {scan}",
    ],
    "layout": ["layout node", "layout NSObject"],
    "leaks": ["leaks {scan}"],
    "method": ["method node title", "method node titel", "method node +new"],
    "owners": ["owners node {scan}", "owners NSObject --subclasses {scan}"],
    "pools": ["pools {scan}", "pools --thread 1 --all {scan}"],
    "refcount": ["refcount node", "refcount retains[7]"],
    "runtime": ["runtime"],
    "snapshot": ["snapshot {snapshot} {scan}"],
    "trace": ["trace clear"],
}
# These need a process that can be watched, and each needs the one before it.
TRACING = ["trace start node", "trace report --events", "trace stop"]


def dot_file(program):
    return program.folder / "cycles.dot"


def snapshot_file(program):
    return program.folder / "heap.heapsnapshot"


def can_trace():
    return config().environment == "live"


def every_command(program):
    """The arguments of each case, for text and for JSON. Fails if `help isa` has another."""
    listed = re.findall(r"(?m)^ +(\w+) +-- ", program.debugger.command("help isa"))
    if sorted(listed) != sorted(CASES):
        raise AssertionError(f"there are cases for {sorted(CASES)}, but the commands are {listed}")
    words = {"scan": scan_flags(program), "dot": dot_file(program), **program.answers["node"]}
    words["snapshot"] = snapshot_file(program)
    cases = [case.format(**words).strip() for name in listed for case in CASES[name]]
    return [case + view for case in cases for view in ("", " --json")]


def by_address(program):
    """The same, with `node` as an address: LLDB is slow to find a variable."""
    address = program.answers["node"]["address"]
    return [case.replace(" node", f" {address}") for case in every_command(program)]
