"""How many round trips and bytes each command costs on a program the size of an app.

Every test has a new process on a new connection, so the plugin starts out knowing nothing.
"""

from harness import app
from harness.app_case import AppTest
from harness.heap import counts

ENVIRONMENTS = ["live"]

SUPERCLASSES = [*reversed(app.CHAIN[:-1]), "NSObject"]


class CountingTest(AppTest):
    @property
    def subject(self):
        return self.program.answers["subject"]

    def measure(self, run, command):
        """Returns what `run(command)` does, and the Traffic."""
        with self.program.link.recording() as traffic:
            return run(app.spell(command, self.program)), traffic

    def assert_within(self, traffic, round_trips, size, when):
        with self.subTest(f"round trips, {when}"):
            self.assertLessEqual(traffic.round_trips, round_trips)
        with self.subTest(f"bytes, {when}"):
            self.assertLess(traffic.bytes, size)


class Budgets(CountingTest):
    def check(self, name, check_answer):
        """Text and JSON take turns at the later stops, as they need not read the same."""
        budget = app.BUDGETS[name]
        answer, traffic = self.measure(self.json, budget.command)
        self.assertGreater(traffic.round_trips, 0)
        self.assert_within(traffic, budget.first, budget.bytes, "first in the process")
        self.assertNotIn("partial", answer)
        check_answer(answer)

        self.program.run_to()
        text, traffic = self.measure(self.text, budget.command)
        self.assert_within(traffic, budget.later, budget.bytes, "text at a later stop")
        self.assertIn("Subject", text)

        self.program.run_to()
        answer, traffic = self.measure(self.json, budget.command)
        self.assert_within(traffic, budget.later, budget.bytes, "JSON at a later stop")
        self.assertNotIn("partial", answer)
        check_answer(answer)

    def assert_subject(self, answer):
        self.assert_has(answer["class"], name="Subject", address=self.subject["class_address"])

    def assert_count(self, answer):
        self.assertEqual(self.subject["retain_count"], app.RETAIN_COUNT)
        self.assert_has(answer, object=self.subject["address"], retain_count=app.RETAIN_COUNT)

    def assert_ivars(self, ivars, owners):
        def described(each):
            return {i["name"]: (i["offset"], i["encoding"]) for i in each}

        expected = [ivar for ivar in self.subject["ivars"] if ivar["owner"] in owners]
        self.assertEqual(len(ivars), len(owners) * app.IVARS_PER_CLASS)
        self.assertEqual(described(ivars), described(expected))

    def test_decode(self):
        def check_answer(answer):
            self.assert_subject(answer)
            self.assert_count(answer)
            self.assert_has(answer, isa=self.subject["isa"], superclasses=SUPERCLASSES)

        self.check("decode", check_answer)

    def test_dump(self):
        def check_answer(answer):
            self.assert_subject(answer)
            self.assert_count(answer)
            self.assert_ivars(answer["ivars"], app.CHAIN)
            self.assertEqual(answer["ivars"][0]["value"], self.subject["stop"])
            for shown, ivar in zip(answer["ivars"][1:], app.IVARS[1:]):
                found = {key: shown.get(key) for key in ivar.shown}
                self.assertEqual((shown["name"], found), (ivar.name, ivar.shown))

        self.check("dump", check_answer)

    def test_refcount(self):
        def check_answer(answer):
            self.assert_count(answer)
            self.assertGreater(answer["side_table"], 0)
            weak = sorted((each["kind"], each["name"]) for each in answer["weak_referrers"])
            ivars = [("ivar", "Observer.observed")] * app.WEAK_IVARS
            self.assertEqual(weak, [("global", "gWeakSubject"), *ivars])
            associated = [each["class"] for each in answer["associations"]]
            self.assertEqual(associated, ["Item"] * app.ASSOCIATIONS)

        self.check("refcount", check_answer)

    def test_class(self):
        def check_answer(answer):
            self.assert_subject(answer)
            self.assertEqual(answer["superclasses"], SUPERCLASSES)
            self.assert_ivars(answer["ivars"], ["Subject"])
            selectors = [app.selector(number) for number in range(app.METHODS)] + [".cxx_destruct"]
            self.assertEqual(
                sorted((method["selector"], method["symbol"]) for method in answer["methods"]),
                sorted((selector, f"-[Subject {selector}]") for selector in selectors),
            )

        self.check("class", check_answer)

    def test_method(self):
        def check_answer(answer):
            self.assert_subject(answer)
            self.assert_has(answer, function=f"-[Subject {app.selector(500)}]", swizzled=False)

        self.check("method", check_answer)

    def test_layout(self):
        def check_answer(answer):
            self.assert_subject(answer)
            self.assertEqual(answer["instance_size"], self.subject["instance_size"])
            self.assert_ivars(answer["ivars"], app.CHAIN)

        self.check("layout", check_answer)

    def test_classes(self):
        def check_answer(answer):
            rows = [row for row in answer["classes"] if row["name"].startswith("Kit")]
            self.assertEqual(sorted(row["name"] for row in rows), sorted(app.library_classes()))
            for row in rows:
                self.assertEqual(row["module"], f"lib{row['name'][:6]}.so")
            # Each resume realizes a chain of five.
            realized = sum(row["realized"] for row in rows)
            self.assertEqual(realized, len(rows) // 5 + 5 * self.subject["stop"])
            (subject,) = (row for row in answer["classes"] if row["name"] == "Subject")
            self.assert_has(subject, address=self.subject["class_address"], superclass="Level6")

        self.check("classes", check_answer)

    def test_heap(self):
        def check_answer(answer):
            found = counts(answer["classes"])
            self.assertNotIn("guessed", answer)
            self.assertGreater(found["Item"], app.OBJECTS)
            self.assertEqual(found["Subject"], 1)
            for library in range(app.LIBRARIES):
                self.assertEqual(found[f"Kit{library:03}View41"], 1)

        self.check("heap", check_answer)


class Names(CountingTest):
    def test_a_class_of_a_library(self):
        budget = app.BUDGETS["layout"]
        for limit, when in ((budget.first, "first"), (budget.later, "at a later stop")):
            answer, traffic = self.measure(self.json, "layout Kit123View4")
            self.assert_has(answer, module="libKit123.so", realized=False, instance_size=168)
            self.assert_within(traffic, limit, budget.bytes, when)
            self.program.run_to()

    def test_misspellings_cost_one_listing_for_the_process(self):
        listing, look_up = app.BUDGETS["classes"], app.BUDGETS["layout"]
        message, traffic = self.measure(self.error, app.MISSPELT)
        self.assertRegex(message, "no class named 'Subjcet'.*Subject")
        self.assert_within(traffic, listing.first + look_up.first, listing.bytes, "the first")
        for typed, meant in (("Obsrever", "Observer"), ("Kit007Veiw49", "Kit007View49")):
            self.program.run_to()  # realizes more classes
            message, traffic = self.measure(self.error, f"class {typed}")
            self.assertRegex(message, f"no class named '{typed}'.*{meant}")
            self.assert_within(traffic, look_up.first, look_up.bytes, typed)
