"""owners for what is no plain live object: freed blocks, buffers, and addresses inside either."""

from harness.case import DebuggerTest

ENVIRONMENTS = ["live", "core"]


def holders(found):
    return [(o["kind"], o["name"]) for o in found["owners"] if o["kind"] != "stack"]


class Owners(DebuggerTest):
    def stop_at(self, checkpoint):
        self.program = self.start("dangling", checkpoint)
        return {label: notes["address"] for label, notes in self.program.answers.items()}

    def test_a_freed_block(self):
        at = self.stop_at("freed")
        found = self.json(f"owners {at['reader']}")
        self.assert_has(found, object=at["reader"], state="freed", retained_bytes=0, path=None)
        self.assertIsNone(found["class"])
        expected = [("ivar", "_reader"), ("global", "gBookmark")]
        expected.append(("association", "gKey") if self.program.has_local_symbols() else None)
        self.assertLessEqual(set(filter(None, expected)), set(holders(found)))
        self.assertEqual(len(holders(found)), 3)
        self.assertRegex(self.text("owners gBookmark"), r"^0x\w+ +freed block\n")

    def test_an_element_that_was_released_too_often(self):
        at = self.stop_at("shelved")
        found = self.json(f"owners {at['lent']}")
        # The slot past the array's count is no reference.
        self.assertEqual(holders(found), [("collection", "[1]")])
        self.assert_has(found, state="freed", explained=1)
        self.assertIn("released too often", " ".join(self.text(f"owners {at['lent']}").split()))

    def test_another_class_at_a_freed_address(self):
        self.stop_at("reused")
        found = self.json("owners gBookmark")
        self.assertEqual((found["state"], found["class"]["name"]), ("live", "Stranger"))
        (ivar,) = [owner for owner in found["owners"] if owner["kind"] == "ivar"]
        self.assert_has(ivar, name="_reader", declared_class="Reader")

    def test_a_buffer_and_the_inside_of_a_block(self):
        at = self.stop_at("freed")
        chapter = self.json(f"owners {at['chapter']}")
        self.assert_has(chapter, state="live", offset=0, retained_bytes=chapter["bytes"])
        (owner,) = [owner for owner in chapter["owners"] if owner["kind"] == "buffer"]
        self.assert_has(owner, holder=at["book"], name="_chapters", buffer=at["chapters"])
        chapters = self.json(f"owners {at['chapters']}")
        self.assertEqual(chapters["retained_bytes"], chapters["bytes"] + chapter["bytes"])
        (row,) = self.json("heap Book")["buffers"]
        self.assert_has(row, owner="Book._chapters", count=2, bytes=chapters["retained_bytes"])
        for label, offset in (("chapter", 999), ("book", 8), ("book", 3)):
            inside = self.json(f"owners {int(at[label], 16) + offset}")
            whole = self.json(f"owners {at[label]}")
            self.assert_has(inside, object=at[label], offset=offset, owners=whole["owners"])

    def test_an_owner_that_is_deallocating(self):
        at = self.stop_at("closing")
        found = self.json(f"owners {at['last_reader']}")
        (ivar,) = [owner for owner in found["owners"] if owner["kind"] == "ivar"]
        self.assert_has(ivar, name="_reader", deallocating=True)
        self.assertNotIn("declared_class", ivar)
        self.assertIn("Book._reader (deallocating)", self.text(f"owners {at['last_reader']}"))
        self.assertEqual(self.json("owners gClosing")["state"], "deallocating")

    def test_an_address_outside_the_heap(self):
        self.stop_at("freed")
        self.error("owners $sp", "not a block of the heap")

    def test_an_object_that_a_leaked_cycle_holds(self):
        at = self.start("tangles", arguments=["list", 5]).answers
        payload = at["payload"]["address"]
        found = self.json(f"owners {payload}")
        self.assert_has(found, leaked=True, path=None)
        self.assertEqual(found["cycle"]["text"], "List._head -> Item._list -> List")
        self.assertEqual([step["name"] for step in found["leak_path"]["steps"]], ["_payload"])
        for command in ("owners", "cycles"):
            self.assertIn(
                found["cycle"]["text"], " ".join(self.text(f"{command} {payload}").split())
            )
        member = self.json(f"owners {at['list']['address']}")
        self.assert_has(member, leaked=True, cycle=found["cycle"], leak_path=None)
        self.assertEqual([group["count"] for group in self.json("owners Item")["groups"]], [5, 1])
