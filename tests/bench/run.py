#!/usr/bin/env python3
"""Times the plugin beside the LLDB commands that give the same answers. Times are medians."""

import argparse
import importlib
import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import launcher  # noqa: E402


def run_module(name, patterns):
    """Runs inside LLDB, and returns the module's rows. measure.py says how to write one."""
    from harness.session import Debugger

    rows = []
    for title, benchmark in vars(importlib.import_module(name)).items():
        if title.startswith("bench_") and any(pattern in title for pattern in patterns or [""]):
            with Debugger() as debugger:
                rows += benchmark(debugger)
    return rows


def quantity(value, unit):
    if value is None:
        return "-"
    if unit != "s":
        return f"{value:,.6g} {unit}"
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "us")
    return f"{value * scale:.3g} {unit}"


def print_table(rows):
    table = [["benchmark", "where", "ours", "baseline", "ratio", "goal", ""]]
    for row in rows:
        ratio = row["ratio"]
        table.append(
            [
                row["name"],
                row["environment"],
                quantity(row["ours"], row["unit"]),
                quantity(row["baseline"], row["unit"]),
                "-" if ratio is None else f"{ratio:.0f}x" if ratio >= 100 else f"{ratio:#.4g}x",
                row["goal"] or "-",
                {True: "met", False: "MISSED", None: ""}[row["met"]],
            ]
        )
    widths = [max(map(len, column)) for column in zip(*table)]
    for line in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip())


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("modules", nargs="*", help="such as 'decode' for bench_decode.py")
    parser.add_argument("-k", action="append", default=[], help="only functions with this name")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
    parser.add_argument("--chap", type=Path, help="the chap executable, as a baseline for leaks")
    launcher.add_options(parser)
    options = parser.parse_args()
    if options.chap:
        os.environ["ISA_BENCH_CHAP"] = str(options.chap.resolve())

    rows, broken = [], []
    for module in launcher.find_modules(Path(__file__).parent, "bench_", options.modules):
        for environment in launcher.environments_of(module, options):
            print(f"{module.stem}, {environment}", file=sys.stderr)
            call = ("run_module", module.stem, options.k)
            found = launcher.call_in_lldb(options, environment, __file__, *call)
            if found is None:
                broken.append(f"{module.stem}.{environment}")
            rows += [{**row, "environment": environment} for row in found or []]
    if options.json:
        print(json.dumps({"rows": rows}, indent=1))
    else:
        print_table(rows)
    if broken or not rows:
        sys.exit(f"did not run: {' '.join(broken) or 'anything'}")


if __name__ == "__main__":
    main()
