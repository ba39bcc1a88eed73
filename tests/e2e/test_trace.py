"""What `isa trace` records and reports. test_trace_debugging.py has how it gets on with LLDB."""

from harness import programs
from harness.case import only_in
from trace_case import TraceTest, counts, kinds, lldb_ignores_unchanged_bytes, sites

ENVIRONMENTS = ["live", "core", "qemu-arm64", "qemu-arm64e"]


@only_in("live")
class Events(TraceTest):
    def test_each_kind_has_its_count_thread_and_backtrace(self):
        program = self.traced("life")
        program.run_to("done")
        if lldb_ignores_unchanged_bytes():
            self.assertEqual(program.target.GetNumWatchpoints(), 0)
        trace = self.trace()
        self.assert_has(trace, object=program.answers["thing"]["address"], state="deallocated")
        self.assert_has(trace, retains=1, releases=2, lower_bounds=False, watchpoint=None)
        self.assertEqual(trace["class"]["name"], "Thing")
        self.assertEqual(
            kinds(trace), "retain weak associate set_class release release dealloc".split()
        )
        self.assertEqual(counts(trace), [2, 2, 2, 2, 1, 0, 0])
        self.assertEqual({event["thread"] for event in trace["events"]}, {1})
        self.assertEqual(trace["events"][3]["class"], "Special")
        # Whether or not the runtime's function makes a frame.
        for index, caller in ((0, "hold"), (4, "drop"), (6, "drop")):
            frames = trace["events"][index]["frames"]
            self.assertEqual(frames[frames.index(caller) :][:3], [caller, "life", "main"])
            self.assertRegex(" ".join(frames[: frames.index(caller)]), r"retain|release|\+0x")

    def test_other_objects_cause_no_stop(self):
        program = self.traced("traffic", 3)
        before = program.process.GetStopID()
        program.run_to("done")
        self.assertEqual(sites(self.trace()), {"hold": (3, 0), "drop": (0, 3)})
        self.assertLessEqual(program.process.GetStopID() - before, 6 + 2)

    def test_the_count_stays_right_through_spills_and_borrows(self):
        self.traced("wave", 390).run_to("done")
        trace = self.trace()
        self.assertEqual(counts(trace), [*range(2, 392), *range(390, 0, -1)])
        self.assertEqual(sites(trace), {"hold": (390, 0), "drop": (0, 390)})
        self.assertEqual(trace["backtraces"], len({tuple(e["frames"]) for e in trace["events"]}))
        self.assertLessEqual(trace["backtraces"], 6)

    def test_starts_with_a_count_in_the_side_table(self):
        program = self.start("traced", "middle", ["halves", 383])
        if not program.has_side_tables():
            self.error("trace start thing", "cannot trace", "side table")
            return
        self.assertIn("retain count 384", self.text("trace start thing"))
        program.run_to("done")
        self.assertEqual(counts(self.trace()), [383, 384])

    def test_four_threads_give_the_exact_net_count(self):
        self.traced("threads", 1).run_to("done")
        trace = self.trace()
        self.assertEqual(trace["retain_count"], 161)
        self.assertEqual(sum(more - less for more, less in sites(trace).values()), 160)
        self.assertEqual(trace["sites"][0]["function"], "hold")
        self.assertEqual(len({event["thread"] for event in trace["events"]} - {None}), 4)
        self.assertLessEqual(trace["releases"], 160)
        if trace["lower_bounds"]:
            self.assertRegex(self.text("trace report"), r"(?s)\Apartial answer: .*at least ")
        else:
            self.assertEqual(sites(trace), {"hold": (160, 0), "borrow": (160, 160)})

    def test_the_next_object_at_the_address_is_not_followed(self):
        program = self.traced("reuse")
        program.run_to("done")
        self.assertEqual(program.answers["next"]["address"], program.answers["thing"]["address"])
        self.assertEqual(kinds(self.trace()), ["release", "dealloc"])
        self.assertEqual(program.target.GetNumWatchpoints(), 0)
        self.text("trace start thing")
        states = [trace["state"] for trace in self.traces()]
        self.assertEqual(states, ["deallocated", "tracing"])

    def test_past_the_event_limit_the_totals_stay_exact(self):
        self.traced("wave", 20, flags="--max-events 7").run_to("done")
        trace = self.trace()
        self.assertEqual(counts(trace), [7, 6, 5, 4, 3, 2, 1])
        self.assert_has(trace, dropped_events=33, retains=20, releases=20, lower_bounds=False)
        self.assertEqual(sites(trace), {"hold": (20, 0), "drop": (0, 20)})
        report = self.text("trace report --events")
        self.assertRegex(report, r"\Apartial answer: only the last 7 of 40 events")
        self.assertNotIn("partial", self.text("trace report"))
        self.assertRegex(report, r"where\n +34 ")

    def test_a_deep_stack_is_cut_and_says_so(self):
        self.traced("deep", 1000).run_to("done")
        self.assertEqual(len(self.trace()["events"][0]["frames"]), 256)
        report = self.text("trace report")
        self.assertRegex(report, r"\Apartial answer: some backtraces lack their outer frames")
        self.assertLessEqual(max(map(len, report.splitlines())), 100)

    def test_a_heap_block(self):
        self.traced("blocks", name="block").run_to("done")
        trace = self.trace()
        self.assertEqual(kinds(trace), ["retain", "release", "release", "dealloc"])
        self.assertEqual(sites(trace), {"blocks": (1, 2)})

    def test_a_swift_object_is_followed_into_its_side_entry(self):
        program = self.start("traced", "ready", ["swift_life"])
        self.text(f"trace start {program.answers['swift']['address']}")
        program.run_to("done")
        trace = self.trace()
        self.assertEqual(kinds(trace), "retain weak release release release dealloc".split())
        self.assertEqual(counts(trace), [3, 3, 2, 1, 0, 0])
        self.assert_has(trace, retains=2, releases=3, lower_bounds=False)
        self.assertEqual(program.target.GetNumWatchpoints(), 0)

    def test_ends_when_the_isa_turns_raw(self):
        self.traced("turn_raw").run_to("done")
        self.assertEqual((self.trace()["state"], kinds(self.trace())), ("lost", ["set_class"]))
        self.assertIn("raw", self.text("trace report"))


@only_in("live")
class Report(TraceTest):
    def first_line(self):
        return self.text("trace report").splitlines()[0]

    def test_the_extra_retain_comes_first_in_a_busy_arc_program(self):
        for when, leaks in (("outside", 1), ("inside", 1), ("always", 5)):
            program = self.start("leak", "created", [when])
            self.text("trace start session")
            for checkpoint, left in (("done", leaks + 1), ("dropped", leaks)):
                with self.subTest(when=when, checkpoint=checkpoint):
                    program.run_to(checkpoint)
                    self.assertIn("start_timer", self.first_line())
                    self.assertEqual(self.trace()["sites"][0]["function"], "start_timer")
                    self.assertEqual(self.trace()["retain_count"], left)

    def test_the_extra_release_comes_first(self):
        program = self.start("over_release")
        self.text("trace start image")
        program.run_to("shown")
        report = self.text("trace report")
        self.assertRegex(report, r"\Alook first at make_thumbnail at over_release.m:24:\n")
        self.assertRegex(report, r"-1 +0 +1  make_thumbnail\n +0 +1 +over_release.m:\d+\n")
        self.assertEqual(self.trace()["sites"][-1]["function"], "draw")
        tree = report.partition("call tree")[2]
        self.assertRegex(tree, r"  main\n(.*\n)*.*    make_thumbnail\n.*1 balanced branch folded")
        self.assertNotIn("draw", tree)

    def test_an_extra_autorelease_is_charged_to_its_own_line(self):
        program = self.start("over_release", arguments=["pool"])
        self.text("trace start image")
        program.run_to("shown")
        self.assertEqual(sites(self.trace())["main"], (0, 2))
        source = (programs.PROGRAMS / "over_release.m").read_text().splitlines()
        (main,) = (site for site in self.trace()["sites"] if site["function"] == "main")
        blamed = sorted(source[line["line"] - 1].strip() for line in main["lines"])
        # The sites are where the count changed, and the brace closes the pool.
        self.assertEqual(blamed, ["[image release];", "}"])
        (candidate,) = self.trace()["candidates"]
        self.assertEqual(source[candidate["line"] - 1].strip(), "[view.image autorelease];")

    def test_the_timeline_draws_the_count(self):
        self.traced("wave", 2).run_to("done")
        self.assertNotIn("#", self.text("trace report"))
        rows = self.text("trace report --events").partition("where\n")[2].splitlines()[:4]
        self.assertEqual(
            [row.split()[2:6] for row in rows],
            [
                ["retain", "2", "##", "hold"],
                ["retain", "3", "###", "hold"],
                ["release", "2", "##", "drop"],
                ["release", "1", "#", "drop"],
            ],
        )

    def test_with_nothing_to_blame(self):
        program = self.traced("steps")
        self.assertIn("0 retains, 0 releases", self.text("trace report --events"))
        self.run_to_function(program, "hold")
        self.assertRegex(self.first_line(), r"\Ano suspect: ")

    def test_imbalances_that_cancel_blame_nobody(self):
        program = self.start("leak", "created", ["never"])
        self.text("trace start session")
        program.run_to("done")
        self.assert_has(self.trace(), suspect=None, candidates=[])

    def test_it_outlives_the_process_and_a_relaunch(self):
        program = self.traced("steps")
        program.run_to("done")
        before = self.trace()
        program.process.Continue()
        after = self.trace()
        self.assert_has(after, state="process_ended", suspect=None)
        self.assertEqual(sites(after), sites(before))
        self.assertEqual(after["events"], before["events"])
        program.launch("done")
        self.assertEqual(self.trace(), after)
        program.launch("ready")
        self.text("trace start thing")
        program.run_to("done")
        self.assertEqual(self.trace()["events"], before["events"])
        self.assertEqual(program.target.GetNumWatchpoints(), 1)

    def test_a_relaunch_right_after_start_frees_the_watchpoint(self):
        program = self.traced("steps")
        program.launch("ready")
        self.text("trace start thing")
        program.run_to("done")
        self.assertEqual(self.trace()["retains"], 3)

    def test_stop_keeps_it_and_clear_drops_it(self):
        program = self.traced("halves", 2)
        program.run_to("middle")
        self.assertRegex(self.text("trace stop"), "stopped tracing .* Thing  retain count 3")
        self.assertEqual(program.target.GetNumWatchpoints(), 0)
        program.run_to("done")
        self.assert_has(self.trace(), state="stopped", retains=2, releases=0)
        self.assertIn("already ended", self.text("trace stop"))
        self.assertEqual(self.json("trace clear")["cleared"], 1)
        self.error("trace report", "no trace")

    def test_several_objects_up_to_the_hardwares_limit(self):
        program = self.start("traced", "ready", ["several"])
        for index in range(4):
            self.text(f"trace start others[{index}]")
        self.error("trace start others[4]", r"no hardware watchpoint is free \(4 in use\)")
        self.error("trace start others[0]", "already being traced")
        self.assertEqual(len(self.json("trace stop others[1]")["traces"]), 1)
        self.text("trace start others[4]")
        program.run_to("done")
        self.assertEqual([trace["retains"] for trace in self.traces()], [1, 0, 3, 4, 5])
        self.assertEqual(self.trace("others[2]")["retains"], 3)
        self.error("trace report thing", "no trace of 0x")


class Refusals(TraceTest):
    @only_in("live")
    def test_objects_without_a_watchable_count(self):
        program = self.start("traced")
        for label, cause in (
            ("tagged", "tagged pointer"),
            ("raw", "raw isa"),
            ("custom", "custom retain"),
            ("constant", "constant string"),
        ):
            self.error(f"trace start {program.answers[label]['address']}", "cannot trace", cause)
        self.error(f"trace start {program.answers['thing']['class_address']}", "class object")
        self.error("trace start nil", "nil has no retain count")
        self.error("trace start 0x1000", "not mapped")
        self.error("trace start", "name an object")
        self.assertEqual(program.target.GetNumWatchpoints(), 0)
        self.error("trace report", "no trace")

    @only_in("live")
    def test_wrong_words(self):
        self.error("trace start thing", "no target")
        self.assertIn("isa trace start <object>", self.text("trace"))
        self.error("trace reprot", "reprot")
        self.error("trace --json reprot", "did you mean.*report")
        self.error("trace report --stop-at-dealloc", "goes with `isa trace start`")
        self.error("trace start thing --events", "goes with `isa trace report`")
        self.error("trace start thing --max-events 0", "from 1 to 100000")
        self.error("trace stop", "no trace")
        self.error("trace hit", "not by hand")

    @only_in("core")
    def test_a_core(self):
        self.start("traced")
        self.error("trace start thing", "a core does not run")

    @only_in("qemu-arm64", "qemu-arm64e")
    def test_a_target_without_watchpoints(self):
        program = self.start("traced")
        self.error("trace start thing", "gives no hardware watchpoint")
        program.run_to("done")
