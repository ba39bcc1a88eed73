"""What a hit costs on the link to the target, beyond a watchpoint that only continues."""

from harness.config import config
from hit_costs import MOST_EXTRA_ROUND_TRIPS, bare_watchpoint, round_trips_per_hit, trace
from trace_case import TraceTest

ENVIRONMENTS = ["live", "qemu-arm64e"]


class Hit(TraceTest):
    def test_it_takes_few_more_round_trips_than_a_bare_watchpoint(self):
        if config().emulated and config().runtime:
            self.skipTest("a bare watchpoint would hang a runtime that has load-exclusive loops")
        bare = round_trips_per_hit(self.debugger, bare_watchpoint)
        self.assertGreater(bare, 1)
        self.assertLessEqual(
            round_trips_per_hit(self.debugger, trace) - bare, MOST_EXTRA_ROUND_TRIPS
        )
