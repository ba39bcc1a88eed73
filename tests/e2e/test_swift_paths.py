"""Paths through Swift's values from an address, which need no debug info and no special LLDB."""

import unittest

from harness.case import ProgramTest
from harness.config import MACOS
from harness.programs import Swift
from swift_paths import PROPERTIES, REFUSALS

ENVIRONMENTS = ["live"]


class Paths(ProgramTest):
    program = Swift("frames")
    checkpoint = "method"

    def test_each_path_leads_to_its_object(self):
        for path, tag in PROPERTIES.items():
            with self.subTest(path):
                found = self.json(f"decode {self.address('screen')}.{path}")
                if tag:
                    self.assertEqual(found["object"], self.address(tag))
                else:
                    self.assertEqual(found["kind"], "nil")

    def test_a_path_that_leads_to_no_object_says_why(self):
        for path, pattern in REFUSALS.items():
            with self.subTest(path):
                self.error(f"decode {self.address('screen')}.{path}", pattern)

    def test_a_note_says_what_was_read_in_a_value_s_place(self):
        for path, pattern in (
            ("items", r"is a collection \(\[App\.User\]\); this is its storage"),
            ("action", "is a closure .*; this is its context"),
            ("stored", r"read from _stored\.wrappedValue; no getter ran"),
            ("gone", "is weak, and its object was deinitialized"),
        ):
            with self.subTest(path):
                notes = self.json(f"decode {self.address('screen')}.{path}")["notes"]
                self.assertRegex(" ".join(notes), pattern)

    def test_an_array_s_storage_can_be_indexed(self):
        storage = self.json(f"decode {self.address('screen')}.pairs")["object"]
        found = self.json(f"decode {storage}[0].user")
        self.assertEqual(found["object"], self.address("pairs0.user"))

    def test_a_key_keeps_quotes_that_are_inside_others(self):
        found = self.json(f"""decode '{self.address("screen")}.byName["ann"]'""")
        self.assertEqual(found["object"], self.address("ann"))


class InAFrame(ProgramTest):
    program = Swift("frames")

    @unittest.skipIf(MACOS, "the system's LLDB is Swift's")
    def test_an_lldb_without_swift_says_where_a_path_can_start(self):
        for name in ("local", "shared"):
            self.error(f"decode {name}", "only Swift's own LLDB", "an address or a register")


class OptimizedAndStripped(Paths):
    program = Swift("frames", is_optimized=True, is_stripped=True)


class ThroughObjectiveC(ProgramTest):
    program = Swift("mixed")

    def test_a_path_crosses_between_the_languages(self):
        for root, path, label in (
            ("native", "presenter", "presenter"),
            ("native", "presenter?.observer", "sound"),
            ("native", "presenter._observer.presenter.observer", "sound"),
            ("native", "child.delegate", "native"),
            ("sound", "presenter.observer.presenter", "presenter"),
            ("field", "presenter.subject", "field"),
        ):
            with self.subTest(root=root, path=path):
                found = self.json(f"decode {self.address(root)}.{path}")
                self.assertEqual(found["object"], self.address(label))
