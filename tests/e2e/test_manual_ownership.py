"""Code without ARC: what properties say of ivars, and what retain counts say of the rest."""

from harness.case import ProgramTest

ENVIRONMENTS = ["live", "core"]

BY_PROPERTY = {
    "_retained": "strong",
    "_copied": "strong",
    "_assigned": "unretained",
    "_readOnlyRetained": "strong",
    "_widened": "strong",
    "_widenedToAssign": "unretained",
    "_hidden": "strong",
    "_promised": "strong",
    "storage": "strong",
    "_own": "strong",
}
UNKNOWN = ["_plain", "_handwritten", "_elsewhere", "_dynamic", "_readOnly", "_number"]
STRENGTHS = {
    **{name: (strength, "property") for name, strength in BY_PROPERTY.items()},
    **dict.fromkeys(UNKNOWN, (None, None)),
    "_zeroing": ("weak", None),  # The compiler's layout has this one.
}
SUGGESTED = {"Matched": True, "Boxed": True, "Overheld": False, "Overpointed": False}


def strengths(entries):
    return {each["name"]: (each.get("strength"), each.get("strength_from")) for each in entries}


class ManualTest(ProgramTest):
    program = "manual_ownership"
    checkpoint = "built"

    def about(self, command, label):
        return f"{command} {self.answers[label]['address']}"

    def prose(self, command):
        return " ".join(self.text(command).split())


class Properties(ManualTest):
    def test_dump_layout_and_class_agree(self):
        self.assertEqual(strengths(self.json("dump gForms")["ivars"]), STRENGTHS)
        self.assertEqual(strengths(self.json("layout Subforms")["ivars"]), STRENGTHS)
        declared = self.json("class Forms")["ivars"] + self.json("class Subforms")["ivars"]
        self.assertEqual(strengths(declared), STRENGTHS)

    def test_text_says_where_a_strength_comes_from(self):
        for command in ("dump gForms", "layout Forms", "class Forms"):
            with self.subTest(command):
                text = self.text(command)
                self.assertRegex(text, r"_retained\b.*strong by property")
                self.assertRegex(text, r"_assigned\b.*unretained by property")
                self.assertNotRegex(text, r"_zeroing\b.*by property")

    def test_owners(self):
        view = self.json(self.about("owners", "view"))
        self.assertEqual(strengths(view["owners"]), {"_view": ("strong", "property")})
        self.assert_has(view, unexplained=0, count_points_to_candidates=False)
        screen = self.json("owners gScreen")
        self.assertEqual(strengths(screen["owners"])["_controller"], ("unretained", "property"))
        self.assertRegex(self.text("owners gScreen"), r"View._controller \(by property\)")

    def test_the_weak_table_knows_better_than_a_property(self):
        self.assertEqual(
            strengths(self.json("owners gShared")["owners"])["_watched"], ("weak", None)
        )
        self.assertIn("Watcher._watched", self.text("refcount gShared"))

    def test_retaining_properties_make_a_cycle_and_an_assigned_one_none(self):
        found = self.json("cycles")
        (cycle,) = found["cycles"]
        self.assertTrue(cycle["leaked"])
        members = [(each["class"], each["strength_from"]) for each in cycle["members"]]
        self.assertEqual(members, [("Twin", "property")] * 2)
        possible = {each["class"] for cycle in found["possible"] for each in cycle["members"]}
        self.assertEqual(possible, set(SUGGESTED))
        self.assertRegex(self.text("cycles"), r"Twin._twin +\(strong by property\)")
        (fix,) = found["shapes"][0]["fixes"]
        self.assertRegex(fix["text"], "^make the property of Twin._twin weak or assign")

    def test_leaks(self):
        found = self.json("leaks")
        certain = {group["class"]: group["certain"] for group in found["groups"]}
        self.assertEqual(certain, {"Twin": True, **dict.fromkeys(SUGGESTED, False)})
        self.assertEqual(found["perhaps"], [])


class Counts(ManualTest):
    def test_owners_says_when_the_count_points_to_the_candidates(self):
        for label in ("Matched", "Overheld", "Overpointed"):
            with self.subTest(label):
                command = self.about("owners", label)
                self.assert_has(self.json(command), count_points_to_candidates=SUGGESTED[label])
                self.assertEqual("the count points to" in self.prose(command), SUGGESTED[label])

    def test_strong_owners_explain_their_part_first(self):
        found = self.json("owners gShared")
        self.assert_has(found, explained=1, unexplained=1, count_points_to_candidates=True)

    def test_a_cycle_that_counts_point_to_stays_possible(self):
        for cycle in self.json("cycles")["possible"]:
            name = cycle["members"][0]["class"]
            self.assertEqual(cycle["suggested_by_counts"], SUGGESTED[name], name)
        text = self.prose(self.about("cycles", "Matched"))
        self.assertRegex(text, "^possible cycle.*counts point to this cycle.*not proof")
        self.assertNotIn("point to this cycle", self.prose(self.about("cycles", "Overheld")))

    def test_leaks(self):
        groups = [group for group in self.json("leaks")["groups"] if not group["certain"]]
        self.assertEqual({g["class"]: g["suggested_by_counts"] for g in groups}, SUGGESTED)
        self.assertEqual(self.prose("leaks").count("counts point to this cycle"), 2)

    def test_a_count_that_points_to_a_global_leaves_the_object_reachable(self):
        found = self.json("owners gScreen")
        self.assert_has(found, count_points_to_candidates=True, leaked=False)

    def test_owners_names_a_possible_cycle(self):
        command = self.about("owners", "Matched")
        self.assert_has(self.json(command)["cycle"], certain=False, suggested_by_counts=True)
        self.assertIn("it is part of a possible retain cycle", self.prose(command))
        (group,) = self.json("owners Matched")["groups"]
        self.assertEqual((group["count"], group["cycle"]["certain"]), (2, False))

    def test_each_member_of_a_leaked_cycle_keeps_all_of_it(self):
        (leak,) = [group for group in self.json("leaks")["groups"] if group["class"] == "Matched"]
        for subject in (self.about("owners", "Matched"), self.about("owners", "other")):
            self.assertEqual(self.json(subject)["retained_bytes"], leak["retained_bytes"])
        self.assertEqual(self.json("owners Matched")["retained_bytes"], leak["retained_bytes"])
