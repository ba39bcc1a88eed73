"""Members of anonymous structs and unions have C's spelling, in output and in input."""

from harness.case import ProgramTest

ENVIRONMENTS = ["live", "core"]


class AnonymousMembers(ProgramTest):
    program = "members"

    def test_a_path_names_them(self):
        for member, label in (("held", "shelf"), ("watched", "watched"), ("either", "either")):
            for path in (f"shelf->_slots.{member}", f"slots->{member}"):
                with self.subTest(path):
                    self.assertEqual(self.json(f"refcount {path}")["object"], self.address(label))
        self.error("decode shelf->_slots.hedl", r"did you mean held\b")

    def test_dump(self):
        names = ["whole", "real", "flags", "held", "watched", "either", "number"]
        slots = self.json("dump shelf")["ivars"][-1]["value"]
        self.assertEqual(list(slots), names)
        self.assert_has(slots, whole=7, flags=5, held=self.address("shelf"))
        words = self.text("dump shelf").split()
        self.assertEqual([word[1:] for word in words if word.startswith(".")], names)

    def test_owners_and_cycles(self):
        self.assertIn("_slots.held", self.text("owners shelf"))
        self.assertIn("_slots.held", self.text("cycles"))

    def test_no_member_of_a_union_is_taken_for_the_live_one(self):
        self.assertIn("_slots + 32", self.text("owners either"))

    def test_weak_variables(self):
        self.assertIn("Shelf._slots.watched", self.text("refcount watched"))
