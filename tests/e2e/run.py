#!/usr/bin/env python3
"""Runs end-to-end tests inside LLDB. harness/__init__.py says how to write one."""

import argparse
import subprocess
import sys
import unittest
from pathlib import Path

from harness import launcher
from harness.config import ROOT

SKIPPED = 77


def has_swift():
    compiler = subprocess.run([ROOT / "scripts" / "swift-cc"], capture_output=True)
    return compiler.returncode != SKIPPED


def run_module(name, patterns, verbose):
    """Runs inside LLDB. Returns how many tests ran, and whether all passed."""
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in patterns] or None
    runner = unittest.TextTestRunner(verbosity=2 if verbose else 1)
    result = runner.run(loader.loadTestsFromName(name))
    return result.testsRun, result.wasSuccessful()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="such as 'decode' for test_decode.py")
    parser.add_argument("-k", action="append", default=[], help="only tests with this in the name")
    parser.add_argument("-v", "--verbose", action="store_true")
    parser.add_argument("--list", action="store_true", help="print each MODULE.ENVIRONMENT")
    launcher.add_options(parser)
    options = parser.parse_args()

    modules = launcher.find_modules(Path(__file__).parent, "test_", options.modules)
    total, failed, skipped = 0, [], False
    for module in modules:
        for environment in launcher.environments_of(module, options):
            name = f"{module.stem.removeprefix('test_')}.{environment}"
            print(name, flush=True)
            if options.list:
                continue
            if name.startswith("swift_") and not has_swift():
                print("skipped: there is no swiftc; on Debian 12, scripts/get-swift fetches one")
                skipped = True
                continue
            call = ("run_module", module.stem, options.k, options.verbose)
            ran, passed = launcher.call_in_lldb(options, environment, __file__, *call) or (0, False)
            total += ran
            if not passed or not (ran or options.k):
                failed.append(name)
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")
    if not total and not options.list:
        sys.exit(SKIPPED if skipped else "no test ran")


if __name__ == "__main__":
    main()
