"""Ctrl-C and --timeout act within the round trips that a slow link makes in half a second."""

import json
import time

from harness import app
from harness.app_case import AppTest
from harness.heap import counts

ENVIRONMENTS = ["live"]

ROUND_TRIPS_TO_CANCEL = int(app.SECONDS_TO_CANCEL / app.ROUND_TRIP_SECONDS)
TIMEOUT = 1


class Cancelling(AppTest):
    def moments(self, line):
        """Yields an early, a middle and a late packet of the command, each in a new process."""
        with self.program.link.recording() as whole:
            self.debugger.attempt(line)
        for moment in (2, whole.round_trips // 2, whole.round_trips - 2 * ROUND_TRIPS_TO_CANCEL):
            if moment > 1:
                self.program.launch()
                yield moment

    def check_ctrl_c(self, name):
        line = "isa " + app.spell(app.CANCELLABLE[name], self.program)  # ASLR is off
        for moment in self.moments(line):
            printed, traffic, _ = self.program.interrupt(line, moment)
            with self.subTest(moment=moment):
                self.assertGreaterEqual(traffic.round_trips, moment)
                self.assertLessEqual(traffic.round_trips - moment, ROUND_TRIPS_TO_CANCEL)
                self.assertRegex(printed, "(?i)ctrl-c|interrupt")

    def run_out_of_time(self, line, moment):
        """The time is up at the latest while the link holds that packet. Returns the result."""

        def hold(number):
            if number == moment:
                time.sleep(TIMEOUT)

        with self.program.link.recording(hold) as traffic:
            result = self.debugger.attempt(f"{line} --json --timeout {TIMEOUT}")
        with self.subTest(moment=moment):
            self.assertLessEqual(traffic.round_trips - moment, ROUND_TRIPS_TO_CANCEL)
        return result

    def check_timeout(self, name):
        line = "isa " + app.spell(app.SCANS[name], self.program)
        self.run_out_of_time(line, 1000)
        self.program.launch()
        result = self.run_out_of_time(line, 2)
        if result.Succeeded():
            self.assert_has(json.loads(result.GetOutput()), partial=True)
        self.assertRegex(f"{result.GetOutput()}{result.GetError()}", "--timeout|stopped early")

    def assert_nothing_partial_is_kept(self):
        listed = self.json("classes Kit*")
        self.assertNotIn("partial", listed)
        self.assertEqual(len(listed["classes"]), len(app.library_classes()))
        self.error(app.MISSPELT, "no class named 'Subjcet'.*Subject")

    def assert_a_scan_is_whole(self):
        census = self.json("heap")
        self.assertNotIn("partial", census)
        self.assertGreater(counts(census["classes"])["Item"], app.OBJECTS)

    def test_ctrl_c_stops_classes(self):
        self.check_ctrl_c("classes")
        self.assert_nothing_partial_is_kept()

    def test_ctrl_c_stops_a_look_up(self):
        self.check_ctrl_c("look-up")
        self.assert_nothing_partial_is_kept()

    def test_ctrl_c_stops_heap(self):
        self.check_ctrl_c("heap")
        self.assert_a_scan_is_whole()

    def test_ctrl_c_stops_owners(self):
        self.check_ctrl_c("owners")

    def test_ctrl_c_stops_cycles(self):
        self.check_ctrl_c("cycles")

    def test_timeout_stops_heap(self):
        self.check_timeout("heap")
        self.assert_a_scan_is_whole()

    def test_timeout_stops_owners(self):
        self.check_timeout("owners")

    def test_timeout_stops_cycles(self):
        self.check_timeout("cycles")
