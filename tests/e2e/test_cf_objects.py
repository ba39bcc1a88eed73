"""CF's objects in a running process, made by the program itself in Darwin's layouts."""

import unittest

from harness.config import MACOS
from harness.link import RemoteProgram
from trace_case import TraceTest, counts, kinds

ENVIRONMENTS = ["live"]


@unittest.skipIf(MACOS, "its classes would clash with Foundation's")
class Live(TraceTest):
    def test_trace(self):
        program = self.start("cf_objects", "ready", ["trace"])
        self.text("trace start form->s0 --keep-running")
        program.run_to("held")
        self.assert_has(self.json("refcount form->s0"), retain_count=3, counted_by="cf")
        program.run_to("done")
        trace = self.trace()
        self.assertEqual(trace["state"], "deallocated")
        self.assertEqual(kinds(trace), ["retain"] * 2 + ["release"] * 3 + ["dealloc"])
        self.assertEqual(counts(trace), [2, 3, 2, 1, 0, 0])
        callers = [event["frames"][1] for event in trace["events"][:5]]
        self.assertEqual(callers, ["hold"] * 2 + ["drop"] * 3)

    def test_inline_text_must_fit_its_block(self):
        self.start("cf_objects")
        address = self.json("decode form->s0")["object"]
        self.command(f"memory write -s 1 {int(address, 16) + 16:#x} 0xf0")
        shown = self.json("decode form->s0")
        self.assertNotIn("text", shown)
        self.assertIn("past its block", " ".join(shown["notes"]))

    def test_twenty_strings_and_an_array_of_a_hundred_take_few_round_trips(self):
        program = RemoteProgram(self.debugger, "cf_objects")
        self.addCleanup(program.close)
        for when in ("first in the process", "at a later stop"):
            with self.subTest(when), program.link.recording() as traffic:
                shown = self.json(f"dump {program.answers['form']['address']} --depth 1")
            *strings, items = shown["ivars"]
            self.assertEqual(
                [ivar["text"] for ivar in strings], [f"the text of field {i}" for i in range(20)]
            )
            self.assertEqual(
                [entry["text"] for entry in items["object"]["elements"]["references"]],
                [f"the text of element {i}" for i in range(100)],
            )
            self.assertLessEqual(traffic.round_trips, 30, when)
            program.run_to()
