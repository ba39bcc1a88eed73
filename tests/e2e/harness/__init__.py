"""End-to-end tests: Python unittest inside a real LLDB, against programs in tests/programs/.

To add tests, add tests/e2e/test_NAME.py; CTest finds it and runs it once in each environment that
it lists:

    from harness.case import ProgramTest

    ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]

    class Counts(ProgramTest):
        program = "counts"      # tests/programs/counts.m, which includes checkpoint.h
        checkpoint = "ready"    # it calls NOTE(person), then checkpoint("ready")

        def test_count(self):
            decoded = self.json("decode person")
            self.assertEqual(decoded["retain_count"], self.answers["person"]["retain_count"])

| Environment | What LLDB is given |
|---|---|
| offline | No program. For `DebuggerTest`, and for tests that make their own targets |
| live | The program, running on this machine |
| core | A core of it, saved at each checkpoint |
| qemu-arm64, qemu-arm64e | The program for aarch64 in that isa layout, under qemu-user (Linux) |

A module named test_swift_NAME.py is skipped where there is no Swift compiler. Its programs are
`programs.Swift`, and run live or as cores.

To run some by hand: `tests/e2e/run.py decode -e live -k count` (see `--help`).

`case` has the base classes, `session` the debugger and the stopped program, `programs` the
compiler and the facts about the runtime under test, `data` the captured tables, `config` the
options of this run, and `launcher` the way into LLDB.
"""
