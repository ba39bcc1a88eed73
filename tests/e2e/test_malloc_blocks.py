"""True sizes and states in each command, against what malloc told the program."""

from harness.case import ProgramTest
from harness.config import config

ENVIRONMENTS = ["live", "core", "qemu-arm64"]


class Blocks(ProgramTest):
    program = "malloc_blocks"

    def inside(self, label, offset):
        return hex(int(self.address(label), 16) + offset)

    def row(self, prefix):
        return [self.address(label) for label in self.answers if label.startswith(f"{prefix} ")]

    def ivar(self, name):
        return next(ivar for ivar in self.json("dump gFeed")["ivars"] if ivar["name"] == name)


class Freed(Blocks):
    checkpoint = "freed"

    def test_dump_gives_the_size_that_malloc_gives(self):
        for label in ("feed", "bulky", "extra_bytes", "large", "closure", "on_thread"):
            with self.subTest(label):
                size, dump = self.answers[label]["size"], self.json(f"dump {self.address(label)}")
                self.assert_has(dump, malloc_size=size, malloc_size_is_predicted=False)
                self.assert_has(dump["block"], address=self.address(label), size=size)
                text = self.text(f"dump {self.address(label)}")
                self.assertIn(f"malloc size {size} ({dump['block']['allocator']})", text)
                self.assertEqual("extra bytes" in text, label in ("extra_bytes", "large"))

    def test_what_is_not_on_the_heap_has_no_block(self):
        for subject in (self.address("class"), "nil"):
            self.assert_has(self.json(f"dump {subject}"), malloc_size=None, block=None)

    def test_an_object_that_was_built_inside_a_buffer(self):
        dump = self.json(f"dump {self.address('built_in_place')}")
        self.assertIsNone(dump["malloc_size"])
        self.assert_has(dump["block"], **self.answers["room"])
        self.assertIn("32 bytes into the malloc block", " ".join(dump["notes"]))

    def test_layout_predicts_with_the_size_classes_of_the_process(self):
        for name in ("Feed", "Bulky"):
            layout = self.json(f"layout {name}")
            self.assertEqual(layout["malloc_size"], self.answers[name.lower()]["size"])
            self.assertIn(f"(predicted for {layout['zone']})", self.text(f"layout {name}"))

    def test_every_command_says_that_a_block_is_free(self):
        addresses = [*self.row("small"), *self.row("bulky"), self.address("freed_on_thread")]
        for address in addresses:
            for command in ("decode", "dump", "refcount", "class", "layout"):
                with self.subTest(command, address=address):
                    self.error(f"{command} {address}", r"a free block of \d+ bytes")

    def test_a_free_block_that_keeps_its_isa(self):
        messages = [self.error(f"decode {address}") for address in self.row("bulky")]
        if self.json("dump gFeed")["block"]["allocator"] == "glibc":
            self.assertIn("still has the isa of a freed Bulky", "".join(messages))

    def test_the_inside_of_an_object(self):
        feed = self.address("feed")
        for command in ("decode", "dump"):
            for offset, ivar in ((8, "delegate"), (32, "kind"), (44, "title")):
                pattern = f"{offset} bytes into the Feed at {feed}, in its {ivar}"
                self.error(f"{command} {self.inside('feed', offset)}", pattern)

    def test_a_buffer_of_zeros_is_not_called_freed(self):
        size = self.answers["buffer"]["size"]
        message = self.error(f"decode {self.address('buffer')}", f"a buffer of {size} bytes")
        self.assertNotIn("free", message)
        self.error(f"dump {self.inside('buffer', 64)}", f"64 bytes into the buffer of {size} bytes")

    def test_the_inside_of_a_large_buffer(self):
        message = self.error(f"decode {self.inside('large_buffer', 2 << 20)}")
        if config().emulated:
            self.assertNotIn("buffer", message)  # no list of regions leads to its start
        else:
            self.assertIn(f"{self.answers['large_buffer']['size']} bytes at", message)

    def test_a_stack(self):
        pattern = r"on the stack of thread \d, in the variable on_stack of main"
        self.error(f"decode {self.address('on_stack')}", pattern)

    def test_an_ivar_that_points_to_a_free_block(self):
        self.assert_has(self.ivar("delegate"), state="freed", value=self.address("delegate"))
        self.assertRegex(
            self.text("dump gFeed"), rf"delegate .*{self.address('delegate')} \(freed\)"
        )
        self.error("decode gFeed->delegate->page", "a free block")

    def test_ivars_of_the_declared_kind_get_no_remark(self):
        for name in ("subclassed", "anything", "kind"):
            self.assertFalse(self.ivar(name).keys() & {"state", "expected_class"}, name)


class Reused(Blocks):
    checkpoint = "reused"

    def test_an_ivar_that_points_to_another_kind_of_object(self):
        self.assert_has(self.ivar("delegate"), expected_class="Reader", **{"class": "Receipt"})
        self.assertIn("Receipt, which is no Reader", self.text("dump gFeed"))

    def test_a_free_block_whose_isa_still_has_a_count(self):
        for address in self.row("disposed"):
            for command in ("dump", "refcount"):
                self.error(f"{command} {address}", "a free block")

    def test_decode_sees_the_header_that_glibc_left(self):
        if self.json("dump gFeed")["block"]["allocator"] != "glibc":
            self.skipTest("only glibc has headers")
        for address in self.row("disposed"):
            self.error(f"decode {address}", "a free block")


class ReusedAfterAnEarlierStop(Reused):
    """The same, with what an earlier stop has told of where the heap is."""

    checkpoint = "freed"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.debugger.text("dump gFeed")
        cls.stopped.run_to("reused")

    def test_a_block_in_use(self):
        for label in ("feed", "large", "on_thread"):
            dump = self.json(f"dump {self.address(label)}")
            self.assertEqual(dump["malloc_size"], self.answers[label]["size"], label)
