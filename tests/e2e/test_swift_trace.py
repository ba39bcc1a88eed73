"""`isa trace` on objects that Swift's own runtime counts."""

import dataclasses

from harness.programs import Swift
from trace_case import TraceTest, counts, kinds, sites

ENVIRONMENTS = ["live"]


class Shared:
    def run_traced(self, scenario):
        """The program at the end of the scenario, and the trace of its session."""
        program = self.start(self.program, "ready", [scenario])
        self.text(f"trace start {program.answers['session']['address']} --keep-running")
        program.run_to("done")
        trace = self.trace()
        self.assertFalse(trace["lower_bounds"])
        return program, trace

    def test_a_leak_on_each_side_of_the_move_to_a_side_entry(self):
        program, trace = self.run_traced("leak")
        self.assert_has(
            trace, state="tracing", retain_count=program.answers["session"]["retain_count"]
        )
        self.assertEqual(kinds(trace).count("weak"), 1)
        self.assertEqual(trace["sites"][0]["function"], "App.forget")
        self.assertEqual(sites(trace)["App.forget"], (2, 0))
        self.assertNotIn("autorelease", self.text("trace report"))

    def test_who_misuses_unmanaged(self):
        blame = dataclasses.replace(self.program, name="blame")
        for scenario, suspect in (
            ("global", "App.register"),
            ("property", "App.registerInProperty"),
            ("dropped", "App.forget"),
            ("taken", "App.callBack"),
            ("balanced", None),
        ):
            with self.subTest(scenario):
                program = self.start(blame, "ready", [scenario])
                self.text(f"trace start {program.answers['upload']['address']} --keep-running")
                program.run_to("done")
                trace = self.trace()
                self.assertEqual(trace["suspect"], suspect, trace["reason"])

    def test_an_over_release_shows_at_the_deinit(self):
        program = self.start(dataclasses.replace(self.program, name="blame"), "ready", ["killed"])
        address = program.answers["upload"]["address"]
        self.text(f"trace start {address} --keep-running --stop-at-dealloc")
        program.process.Continue()
        trace = self.trace()
        self.assert_has(trace, state="deallocated", suspect="App.callBack")
        self.assertRegex(trace["reason"], "died with 1 owner left")

    def test_only_the_programs_own_functions_are_sites(self):
        program, trace = self.run_traced("owners")
        self.assertEqual(trace["retain_count"], program.answers["session"]["retain_count"])
        nets = {name: retains - releases for name, (retains, releases) in sites(trace).items()}
        self.assert_has(nets, **{"App.hold": 1, "App.collect": 3, "App.tidy": -3})
        self.assertEqual([name for name in nets if not name.startswith("App.")], [])

    def test_deinit_ends_the_trace(self):
        for scenario in ("death", "weak_death"):
            _, trace = self.run_traced(scenario)
            self.assertEqual(trace["state"], "deallocated")
            self.assertEqual((kinds(trace)[-2:], counts(trace)[-1]), (["release", "dealloc"], 0))
            self.assertEqual(trace["releases"], trace["retains"] + 1)


class Plain(Shared, TraceTest):
    program = Swift("traced")


class Optimized(Shared, TraceTest):
    program = Swift("traced", is_optimized=True)
