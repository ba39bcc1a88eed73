"""Each read and each allocation of every command fails in turn.

The outcome must be an error of one line, the usual answer, or an answer marked partial. Nothing may
leak, and the next command must be right again. A core makes the thousands of runs quick.
"""

from harness import faults
from harness.every_command import by_address
from harness.fault_case import FaultTest

ENVIRONMENTS = ["core"]


class Sweeps(FaultTest):
    def sweep_every_command(self, fault):
        for case in by_address(self.start("everything", "ready")):
            with self.subTest(case):
                self.sweep(case, fault)

    def test_a_dump_that_asks_about_a_free_block(self):
        feed = self.start("malloc_blocks", "freed").answers["feed"]["address"]
        for fault in (faults.reads(), faults.allocations()):
            self.sweep(f"dump {feed}", fault)

    def test_crashes(self):
        for scenario in ("cache_miss", "unrecognized"):
            self.start("crashes", arguments=[scenario]).run_to_crash()
            self.sweep("crash", faults.reads())
            self.sweep("crash --json", faults.allocations(), step=7)

    def test_reads(self):
        self.sweep_every_command(faults.reads())

    def test_allocations(self):
        self.sweep_every_command(faults.allocations())
