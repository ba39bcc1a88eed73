"""The commands together, on an app in Swift, Objective-C and C++."""

from harness.case import ProgramTest
from harness.programs import Swift

ENVIRONMENTS = ["live", "core"]


class Browsed:
    checkpoint = "browsed"
    arguments = [100]

    def test_leaks_are_the_cycles_and_the_receipts(self):
        found = self.json("leaks")
        groups = [(group["cause"], group["class"], group["count"]) for group in found["groups"]]
        self.assertEqual(groups, [("cycle", "App.ArticleScreen", 12), ("unbalanced", "Receipt", 2)])

    def test_the_run_loop_keeps_the_live_screens(self):
        (group,) = self.json("owners LiveScreen")["groups"]
        self.assert_has(group, count=3, leaked=False)
        holders = [step["class"] for step in group["path"]["steps"]]
        self.assertEqual(holders[1:3], ["RunLoop", "Ticker"])

    def test_the_census_the_mark_and_the_snapshot_count_the_same_objects(self):
        census = self.json("heap")
        totals = {key: census[key] for key in ("count", "bytes", "buffer_count", "buffer_bytes")}
        self.assertEqual(self.json("heap --mark")["marked"], census["count"])
        self.assert_has(self.json(f"snapshot {self.stopped.folder}/a.heapsnapshot"), **totals)

    def test_each_retain_of_an_article_has_an_owner(self):
        found = self.json(f"owners {self.address('article')}")
        self.assertEqual(found["unexplained"], 0)
        self.assertEqual({owner["kind"] for owner in found["owners"]}, {"ivar", "pool"})


class Plain(Browsed, ProgramTest):
    program = Swift("reader")


class Shipped(Browsed, ProgramTest):
    program = Swift("reader", is_optimized=True, is_stripped=True)

    def test_a_closure_with_no_name_goes_by_the_ivar_that_holds_its_block(self):
        fix = self.json("leaks")["groups"][0]["fix"]
        self.assertEqual(fix, "capture the ArticleScreen weakly in the closure in `View._onTap`")
