"""heap, owners and cycles beside LLDB merely reading the same memory, or searching it.

A million objects form a random tree, the hardest shape for caches, or leaked pairs. The
baseline reads as the plugin does: in large pieces, with LLDB's memory cache off.
"""

import ctypes
import re
import statistics
from contextlib import closing
from pathlib import Path

import lldb
from harness.config import MACOS, config
from harness.heap import scan_flags
from harness.session import Program
from measure import amount, costs, faster, median_seconds, row, seconds

ENVIRONMENTS = ["live", "core", "qemu-arm64e"]

MILLION = 1_000_000
PIECE = 1 << 18
BYTES_A_BLOCK, BYTES_AN_EDGE = 96, 16


def writable_ranges(program):
    if config().emulated:
        return [[int(program.answers["heap"][end], 16) for end in ("start", "end")]]
    regions, region, ranges = program.process.GetMemoryRegions(), lldb.SBMemoryRegionInfo(), []
    for index in range(regions.GetSize()):
        if regions.GetMemoryRegionAtIndex(index, region) and region.IsWritable():
            ranges.append([region.GetRegionBase(), region.GetRegionEnd()])
    return ranges


def read_everything(program):
    program.debugger.command("settings set target.process.disable-memory-cache true")
    process, error = program.process, lldb.SBError()
    for first, end in writable_ranges(program):
        for address in range(first, end, PIECE):
            process.ReadMemory(address, min(PIECE, end - address), error)
    program.debugger.command("settings set target.process.disable-memory-cache false")


def forget_scan(program):
    """A scan of another range takes the place of the kept one."""
    program.debugger.text("heap --range 8-16")


def isa(program, arguments):
    """Leaves the output in LLDB, so that Python's handling of it is not timed."""
    result = program.debugger.attempt(f"isa {arguments} {scan_flags(program)}")
    assert result.Succeeded(), result.GetError()


def first_time(program, arguments, repeat=3):
    return median_seconds(lambda: isa(program, arguments), repeat, lambda: forget_scan(program))


def beside_reading(program, arguments):
    """The median times of a first query and of the baseline, taken in turns to share any noise."""
    ours, baseline = [], []
    for _ in range(15 if config().environment == "core" else 3):
        baseline.append(seconds(lambda: read_everything(program)))
        ours.append(first_time(program, arguments, 1))
    return statistics.median(ours), statistics.median(baseline)


def start(debugger, shape, count=MILLION):
    """Under qemu a fifth as many: a larger heap there is not one range."""
    count //= 5 if config().emulated else 1
    return closing(Program(debugger, "many_objects", arguments=[shape, count]))


def bench_census_and_cycles(debugger):
    goals = {"live": {"heap": 1.25, "cycles": 1.5}, "core": {"heap": 4}}
    for shape in ("tree", "pairs"):
        with start(debugger, shape) as program:
            for line in ("heap", "heap --json", "cycles", "cycles --json"):
                name = f"{line}, {shape}"
                ours, baseline = beside_reading(program, line)
                goal = goals.get(config().environment, {}).get(line.split()[0])
                # Half a million cycles are a hundred megabytes of JSON.
                goal = None if (line, shape) == ("cycles --json", "pairs") else goal
                yield (
                    costs(name, ours, baseline, goal)
                    if goal
                    else row(name, ours, baseline, ratio=ours / baseline)
                )


def bench_beside_untouched_mappings(debugger):
    if config().environment != "live":
        return
    with closing(Program(debugger, "sparse_process")) as program:
        ours = first_time(program, "heap")
        assert debugger.json("heap Entry --limit 1")["count"] == program.answers["entries"]["count"]
        baseline = seconds(lambda: read_everything(program))
        yield faster("heap, 10 MB beside 1 GB of untouched mappings", ours, baseline, 20)


def bench_owners(debugger):
    with start(debugger, "tree") as program:
        last = program.answers["last"]["address"]
        first = first_time(program, f"owners {last}")
        for line in (f"owners {last}", f"owners {last} --json", "heap", "heap Link"):
            again = median_seconds(lambda: isa(program, line), 5)  # noqa: B023
            yield costs(f"{line.replace(' ' + last, '')}, second query", again, first, 0.05)
        if config().emulated:
            return
        # A pattern that is nowhere, so that the search goes through the whole range once.
        finds = [f"memory find -s no.such.bytes {a:#x} {b:#x}" for a, b in writable_ranges(program)]
        baseline = seconds(lambda: [debugger.command(line) for line in finds])
        yield faster(
            "owners, against memory find",
            first,
            baseline,
            8 if config().environment == "live" else None,
        )


def peak_bytes(action):
    """How far the action raises the peak of LLDB's resident memory. Only Linux can reset that."""

    def status(key):
        return 1024 * int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    action()
    return status("VmHWM") - before


def time_and_peak(program, line):
    forget_scan(program)
    ctypes.CDLL(None).malloc_trim(0)
    took = []
    peak = peak_bytes(lambda: took.append(seconds(lambda: isa(program, line))))
    return took[0], peak


def bench_growth(debugger):
    """`heap --retained` builds the graph and its dominators."""
    if config().environment != "live" or MACOS:
        return
    lines, times = ("cycles", "heap --retained"), {}
    for count in (MILLION, 10 * MILLION):
        with start(debugger, "tree", count) as program:
            # LLDB keeps its last 512 packets, whoever asks for them.
            reading = seconds(lambda: read_everything(program))  # noqa: B023
            for line in lines:
                took, peak = time_and_peak(program, line)
                times[line, count] = took / reading
                # Each object has a strong reference to it, and an unretained one out of it.
                most = (BYTES_A_BLOCK * count + BYTES_AN_EDGE * 2 * count) >> 20
                yield amount(f"{line}, peak memory at {count // MILLION}M", peak >> 20, "MB", most)
    for line in lines:
        name = f"{line} over reading, at 10M against 1M"
        yield costs(name, times[line, 10 * MILLION], times[line, MILLION], 1.3, "x")
