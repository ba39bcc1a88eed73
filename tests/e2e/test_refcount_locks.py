"""A program stopped at each instruction of a call that makes a table of the runtime grow."""

from harness.case import DebuggerTest

ENVIRONMENTS = ["live"]


class Growing(DebuggerTest):
    def stops_in(self, checkpoint, function):
        """Yields the holder's address at each instruction of the function's next call."""
        program = self.start("growing", checkpoint)
        if not program.has_local_symbols():
            self.skipTest("libobjc is stripped")
        program.target.BreakpointCreateByName(function)
        program.process.Continue()
        thread = program.process.GetSelectedThread()
        while (frame := thread.GetFrameAtIndex(0)).GetFunctionName() != "main":
            if frame.GetModule().GetFileSpec().GetFilename().startswith("libobjc"):
                yield program.answers["holder"]["address"]
                thread.StepInstruction(False)
            else:
                self.command("thread step-out")

    def lengths(self, checkpoint, function, key):
        found = (self.json(f"refcount {holder}") for holder in self.stops_in(checkpoint, function))
        return {"partial" if each.get("partial") else len(each[key]) for each in found}

    def test_associations(self):
        lengths = self.lengths("associations", "objc_setAssociatedObject", "associations")
        self.assertEqual(lengths, {2, "partial", 3})

    def test_weak_variables(self):
        self.assertEqual(self.lengths("weak", "objc_initWeak", "weak_referrers"), {6, "partial", 7})

    def test_the_heap_graph(self):
        for checkpoint, function in (
            ("associations", "objc_setAssociatedObject"),
            ("weak", "objc_initWeak"),
        ):
            stops = self.stops_in(checkpoint, function)
            holder = next(each for each in stops if self.json(f"refcount {each}").get("partial"))
            for command in (f"owners {holder}", "cycles"):
                found = self.json(command)
                self.assert_has(found, partial=True)
                self.assertIn("holds the lock", " ".join(found["notes"]))

    def test_methods(self):
        found = (self.json("class NSObject") for _ in self.stops_in("methods", "class_addMethod"))
        partial = next(each for each in found if each.get("partial"))
        self.assertIn("holds the lock", partial["notes"][0])
