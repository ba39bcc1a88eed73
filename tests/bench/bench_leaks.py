"""isa leaks beside chap's `count leaked`, each from its start, on one core.

A million objects have two million references. Without --chap there is no baseline.
"""

import os
import subprocess
from contextlib import closing

from harness import elf_core
from harness.config import MACOS, config
from harness.session import Program
from measure import faster, median_seconds

ENVIRONMENTS = ["live"]


def time_of(command, typed=""):
    def run():
        subprocess.run(command, input=typed, text=True, capture_output=True, check=True)

    return median_seconds(run, 5)


def bench_against_chap(debugger):
    if MACOS:
        return
    chap = os.environ.get("ISA_BENCH_CHAP")
    for shape in ("random", "knot"):
        with closing(Program(debugger, "many_objects", arguments=[shape, 1_000_000])) as program:
            core = program.folder / "core"
            elf_core.save(program.process, core)
            lldb = [config().lldb, "-b", "-x", program.executable, "-c", core]
            ours = time_of([*lldb, "-o", f'plugin load "{config().plugin}"', "-o", "isa leaks"])
            baseline = time_of([chap, core], "count leaked\n") if chap else None
            yield faster(f"leaks with LLDB's start-up, {shape}", ours, baseline, at_least=2.5)
