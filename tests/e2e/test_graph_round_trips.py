"""What the commands that need the whole graph cost on a program the size of an app."""

from harness.app_case import AppTest

ENVIRONMENTS = ["live"]

MOST_ROUND_TRIPS = 1500


class Budgets(AppTest):
    def check(self, command):
        with self.program.link.recording() as traffic:
            answer = self.json(command)
        self.assertNotIn("partial", answer)
        self.assertLessEqual(traffic.round_trips, MOST_ROUND_TRIPS)

    def test_leaks(self):
        self.check("leaks")

    def test_owners(self):
        self.check(f"owners {self.program.answers['subject']['address']}")

    def test_cycles(self):
        self.check("cycles")
