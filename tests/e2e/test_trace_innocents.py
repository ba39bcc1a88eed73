"""Code that `isa trace report` must not blame, although it has a change that nothing pairs with."""

import os
import tempfile
import unittest
from pathlib import Path

from harness import programs
from harness.config import MACOS, config
from trace_case import TraceTest

ENVIRONMENTS = ["live"]


class AtEachLevel:
    def play(self, scenario, source="innocent.m", is_stripped=False):
        """The reason and the candidates, of a report that must have no suspect."""
        path = Path(config().scratch, f"{self.level[1:]}{'_bare' if is_stripped else ''}_{source}")
        text = (programs.PROGRAMS / source).read_text()
        path.write_text(f"{text}// objc-cc: {self.level}\n")
        if is_stripped:
            programs.run(["strip", "-K", "checkpoint_reached", programs.build(path)])
        program = self.start(path, "ready", [scenario])
        self.text(f"trace start {program.answers['job']['address']} --keep-running")
        program.run_to("done")
        trace = self.trace()
        self.assertIsNone(trace["suspect"], trace["reason"])
        return trace["reason"], {candidate["function"] for candidate in trace["candidates"]}

    def test_an_object_that_retains_itself_while_it_works(self):
        reason, _ = self.play("start")
        self.assertIn("it retains itself, and -[Job finish] may yet release it", reason)

    def test_its_release_of_itself_after_an_earlier_over_release(self):
        reason, candidates = self.play("finish")
        self.assertIn("died with 1 owner left", reason)
        self.assertIn("-[Job finish]", candidates)

    def test_an_array_that_shrinks_without_clearing(self):
        reason, candidates = self.play("pop")
        self.assertIn("died with 1 owner left", reason)
        self.assertEqual(candidates, {"-[Queue pop]"})

    def test_a_setter_that_is_half_way(self):
        for scenario in ("take", "drop"):
            with self.subTest(scenario):
                reason, candidates = self.play(scenario)
                self.assertRegex(reason, "has . retains? and 1 owner")
                self.assertEqual(candidates, set())

    def test_a_method_that_gives_its_ivar_away(self):
        reason, candidates = self.play("detach")
        self.assertIn("2 retains and 1 owner", reason)
        self.assertEqual(candidates, {"-[Worker detach]", "-[Worker take:]"})

    def test_a_helper_that_is_called_once_too_often_with_an_ivar(self):
        self.assertEqual(self.play("unlock")[1], {"unlock", "unlock_again"})

    def test_lldb_stays_quiet_about_the_class_of_a_global_that_is_nil(self):
        with tempfile.TemporaryFile() as errors:
            original = os.dup(2)
            os.dup2(errors.fileno(), 2)
            try:
                self.play("dismiss")
            finally:
                os.dup2(original, 2)
                os.close(original)
            errors.seek(0)
            self.assertNotIn(b"size of type", errors.read())

    def test_a_retain_for_a_callee_that_has_yet_to_release_it(self):
        self.assertEqual(self.play("consume")[1], set())

    def test_a_function_that_never_returns(self):
        for scenario in ("serve", "exit"):
            with self.subTest(scenario):
                self.assertIn("2 retains and 1 owner", self.play(scenario)[0])

    def test_a_running_function_that_a_cut_backtrace_lacks(self):
        self.play("deep")

    @unittest.skipIf(MACOS, "only Linux has the entry point in the program")
    def test_a_running_function_in_a_stripped_program(self):
        reason, _ = self.play("hold", is_stripped=True)
        self.assertIn("2 retains and 2 owners", reason)

    def test_a_struct_that_is_returned_in_two_registers(self):
        self.play("ticket", "innocent_cxx.mm")


class Plain(AtEachLevel, TraceTest):
    level = "-O0"


class Optimized(AtEachLevel, TraceTest):
    level = "-O2"

    def test_inlined_constructors_and_destructors(self):
        for scenario, guilty in (("adopt", "adopt_borrowed"), ("lose", "lose_handle")):
            with self.subTest(scenario):
                _, candidates = self.play(scenario, "innocent_cxx.mm")
                self.assertIn(f"{guilty}(void*)", candidates)
