"""Classes without objc4's default retain/release bit that still keep their counts in the isa."""

from harness.case import DebuggerTest, ProgramTest, only_in

ENVIRONMENTS = ["live", "core", "qemu-arm64e"]


def counts_by_class(test, program):
    """{class: (the count that refcount gives, the true one or None)}"""
    return {
        name: (
            test.json(f"refcount {facts['address']}")["retain_count"],
            facts["retain_count"] if facts["counted"] else None,
        )
        for name, facts in program.answers.items()
        if "counted" in facts
    }


class Overrides(ProgramTest):
    program = "overrides"

    def test_only_retain_and_release_hide_the_count(self):
        for name, (given, expected) in counts_by_class(self, self.stopped).items():
            with self.subTest(name):
                self.assertEqual(given, expected)
                decoded = self.json(f"decode {self.address(name)}")
                self.assertEqual(decoded["retain_count"], expected)
                self.assertEqual("custom_retain" in decoded["traits"], expected is None)
                word = self.json(f"decode --word {self.answers[name]['isa']}")
                self.assertEqual(word["retain_count"], expected)

    @only_in("live")
    def test_the_heap_commands_have_the_count(self):
        self.assert_has(self.json(f"owners {self.address('NoWeak')}"), retain_count=3)
        self.assert_has(self.json(f"owners {self.address('Retains')}"), retain_count=None)
        (instance,) = self.json("heap AllSix")["instances"]
        self.assertEqual(instance["retain_count"], 3)
        if self.stopped.has_local_symbols():
            (cycle,) = self.json(f"cycles {self.address('leaked')}")["cycles"]
            self.assertIs(cycle["leaked"], True)


class Changes(DebuggerTest):
    def test_swizzling_nsobject(self):
        program = self.start("overrides", "root refuses weak references")
        plain = program.answers["Plain"]["address"]
        # Only libobjc's local symbols tell NSObject's own implementations.
        count = 3 if program.has_local_symbols() else None
        for command in ("refcount", "decode"):
            self.assertEqual(self.json(f"{command} {plain}")["retain_count"], count)
        program.run_to("root ignores retains")
        self.assertEqual({given for given, _ in counts_by_class(self, program).values()}, {None})

    @only_in("live")
    def test_a_trace(self):
        program = self.start("overrides", "ready")
        self.text("trace start traced")
        program.run_to("root refuses weak references")
        (trace,) = self.json("trace report")["traces"]
        events = [(event["kind"], event["retain_count"]) for event in trace["events"]]
        self.assertEqual(events, [("retain", 4), ("release", 3)])
        self.assertEqual([site["function"] for site in trace["sites"]][0], "main")
