"""Which ivars `dump` flags as pointing to an object of another class than they declare."""

from harness.case import ProgramTest

ENVIRONMENTS = ["live"]


class Screen(ProgramTest):
    program = "declared_classes"

    def test_only_a_class_that_cannot_stand_in_is_flagged(self):
        ivars = self.json("dump screen")["ivars"]
        flagged = {row["name"]: row["expected_class"] for row in ivars if "expected_class" in row}
        self.assertEqual(flagged, {"wrong": "Model", "wrong_qualified": "Model"})
        classes = {row["name"]: row.get("class") for row in ivars}
        self.assert_has(classes, proxy="Proxy", forwarder="Mock", unbridged="__NSCFType")

    def test_the_bytes_inside_a_lock_take_one_row(self):
        self.assertRegex(self.text("dump screen"), r"\.opaque +char ?\[56\] +56 bytes \(--all\)")
        self.assertIn(".opaque[55]", self.text("dump screen --all"))
