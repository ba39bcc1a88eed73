"""isa crash, on real crashes. Each scenario is a function of programs/crashes.m."""

from harness.case import DebuggerTest, only_in
from harness.config import config
from harness.heap import scan_flags

ENVIRONMENTS = ["live", "core", "qemu-arm64e"]


def holders(answer):
    """(strength, name) of each ivar among the holders."""
    return {(row["strength"], row["name"]) for row in answer["holders"] if row["kind"] == "ivar"}


class CrashTest(DebuggerTest):
    def crash(self, scenario):
        """Runs the scenario to its crash, and returns the answer, which must name its victim."""
        self.program = self.start("crashes", arguments=[scenario])
        self.program.run_to_crash()
        return self.explain()

    def explain(self):
        self.line = f"crash {scan_flags(self.program)}"
        answer = self.json(self.line)
        if answer["receiver"]:
            self.assertEqual(answer["receiver"], self.program.answers["victim"]["address"])
        return answer

    def assert_says(self, *patterns):
        text = " ".join(self.text(self.line).split())
        for pattern in patterns:
            self.assertRegex(text, pattern)


class Messages(CrashTest):
    def test_a_strong_holder_of_a_freed_receiver_shows_an_over_release(self):
        answer = self.crash("over_release")
        self.assert_has(answer, function="objc_msgSend", selector="refresh", state="freed")
        self.assert_has(answer, crashed=True, action="message", cause="over_release")
        self.assert_has(answer["caller"], function="-[Screen reload]", file="crashes.m")
        self.assertEqual(holders(answer), {("strong", "_model"), ("unretained", "_delegate")})
        owners = self.json(f"owners {answer['receiver']} {scan_flags(self.program)}")["owners"]
        named = [row for row in owners if row["name"] or row["kind"] != "stack"]
        self.assertEqual(answer["holders"], named)
        self.assert_says(
            r"objc_msgSend crashed sending -refresh to 0x\w+, from -\[Screen reload\] at crashes.m",
            r"it was released once too often, or Screen._model was released and not cleared",
        )
        brief = self.json(f"{self.line} --limit 1")
        self.assert_has(brief, holders=answer["holders"][:1], cause="over_release")

    def test_an_unretained_holder_shows_no_over_release(self):
        answer = self.crash("dangling")
        self.assert_has(answer, state="freed", cause="dangling")
        self.assertEqual(holders(answer), {("unretained", "_delegate")})

    def test_nor_does_an_ivar_that_dealloc_has_released(self):
        answer = self.crash("in_dealloc")
        self.assert_has(answer, state="freed", cause=None)
        self.assertEqual(holders(answer), {("strong", "_model")})

    @only_in("live", "core")
    def test_the_crashed_thread_is_found_whichever_is_selected(self):
        answer = self.crash("other_thread")
        self.assertEqual(answer["caller"]["function"], "-[Screen notify]")
        self.assertEqual(self.program.process.GetNumThreads(), 2)
        for thread in self.program.process:
            self.program.process.SetSelectedThread(thread)
            self.assert_has(self.explain(), thread=answer["thread"], state="freed")

    def test_a_result_in_memory_moves_the_arguments(self):
        function = "objc_msgSend_stret" if config().layout == "x86_64" else "objc_msgSend"
        self.assert_has(
            self.crash("structure"), function=function, selector="extent", state="freed"
        )

    def test_after_a_cache_miss_the_arguments_are_on_the_stack(self):
        answer = self.crash("cache_miss")
        self.assertNotEqual(answer["stopped_in"]["function"], "objc_msgSend")
        self.assert_has(answer, function="objc_msgSend", selector="refresh", state="corrupt")

    def test_the_runtimes_shortcuts_stand_for_messages(self):
        if not self.start("crashes").answers["runtime"]["has_shortcuts"]:
            self.skipTest("the runtime has no objc_opt_ functions")
        self.assert_has(self.crash("kind_of_class"), selector="isKindOfClass:", state="freed")
        self.assert_has(self.crash("responds"), selector="respondsToSelector:", state="freed")

    def test_a_pointer_to_nowhere(self):
        answer = self.crash("wild")
        self.assert_has(answer, receiver="0x1230", selector="refresh", state="unknown", cause=None)
        self.assert_says("not mapped")

    def test_a_zombie(self):
        answer = self.crash("zombie")
        self.assert_has(answer, selector="refresh", state="zombie", cause="over_release")
        self.assert_says("zombie that was a Model")


class Counting(CrashTest):
    def test_a_retain(self):
        answer = self.crash("retain")
        self.assert_has(answer, function="objc_retain", selector=None, state="freed", cause=None)

    def test_a_release(self):
        answer = self.crash("release")
        self.assert_has(answer, function="objc_release", state="freed", cause="over_release")
        self.assertFalse(answer["draining"])

    @only_in("qemu-arm64e")
    def test_a_release_from_another_register(self):
        if not self.start("crashes").runtime_has_symbol("objc_release_x19"):
            self.skipTest("the runtime has no objc_release_x19")
        self.assert_has(self.crash("release_x19"), function="objc_release_x19", state="freed")

    def test_each_part_of_a_strong_store(self):
        answer = self.crash("store_new")
        self.assert_has(answer, action="retain", via="objc_storeStrong", state="freed")
        self.assert_has(self.crash("store_old"), action="release", state="freed")
        self.assert_has(self.crash("store_nowhere"), action="strong_store", receiver=None)

    def test_a_release_for_a_deallocating_object_names_it(self):
        answer = self.crash("association")
        owner = self.program.answers["owner"]["address"]
        self.assert_has(answer, deallocating_owner=owner, state="freed", draining=False)

    def test_a_pool_drain(self):
        answer = self.crash("drain")
        self.assert_has(answer, draining=True, state="freed", cause="over_release")
        self.assertEqual(answer["caller"]["function"], "drain")
        self.assert_says("while a pool drained")

    @only_in("live", "core")
    def test_the_marker_of_a_store_in_progress(self):
        self.assert_has(self.crash("mid_store"), state="unknown", cause="race")


class Aborts(CrashTest):
    def test_an_unrecognized_selector(self):
        answer = self.crash("unrecognized")
        self.assert_has(answer, action="unrecognized_selector", selector="refresh", state="live")
        self.assert_has(answer, cause="missing_method", crashed=True)
        self.assertEqual(answer["class"]["name"], "Receipt")
        self.assertEqual(answer["caller"]["function"], "unrecognized")

    def test_one_that_a_class_was_sent(self):
        self.assert_has(self.crash("unrecognized_by_class"), state="live", holders=[])
        self.assert_says(r"selector \+refresh", "class Receipt")

    def test_a_block_that_another_class_has_reused(self):
        answer = self.crash("reused")
        self.assert_has(answer, state="live", cause="other_class")
        self.assert_says("a live Receipt", "Screen._delegate is declared as Model")

    def test_a_weak_store_in_dealloc(self):
        answer = self.crash("weak_in_dealloc")
        self.assert_has(answer, function="objc_storeWeak", state="deallocating")
        self.assert_has(answer, action="weak_store", cause="weak_in_dealloc")
        self.assertEqual(answer["caller"]["function"], "-[Feed dealloc]")

    def test_a_weak_store_of_a_freed_object(self):
        self.assert_has(self.crash("weak_to_freed"), action="weak_store", state="freed")


class Overwrites(CrashTest):
    def assert_blames_title(self, answer):
        self.assertEqual(answer["state"], "corrupt")
        title = self.program.answers["title"]["address"]
        self.assert_has(answer["block_before"], address=title, state="live")
        self.assertEqual([row["name"] for row in answer["block_before"]["holders"]], ["_title"])

    def test_an_overflow_names_the_block_before(self):
        for scenario in ("overflow", "even_overflow"):
            with self.subTest(scenario):
                answer = self.crash(scenario)
                self.assert_blames_title(answer)
                self.assertEqual(answer["cause"], "overflow")

    def test_a_stray_write_is_not_called_an_overflow(self):
        answer = self.crash("stray_write")
        self.assert_blames_title(answer)
        self.assertIsNone(answer["cause"])


class OtherStops(CrashTest):
    def assert_unexplained(self, answer, crashed):
        self.assert_has(answer, function=None, receiver=None, selector=None, state="unknown")
        self.assert_has(answer, holders=[], cause=None, crashed=crashed)
        self.assert_says("^no explanation")

    def test_a_crash_in_the_programs_own_code(self):
        self.assert_unexplained(self.crash("null_pointer"), crashed=True)
        self.assert_says("in null_pointer at crashes.m")
        self.assert_unexplained(self.crash("own_abort"), crashed=True)

    @only_in("live", "qemu-arm64e")
    def test_a_breakpoint_even_in_a_sound_message(self):
        self.program = self.start("crashes")
        self.assert_unexplained(self.explain(), crashed=False)
        self.command("breakpoint set -n objc_release --skip-prologue false")
        self.command("continue")
        self.assert_unexplained(self.explain(), crashed=False)

    @only_in("live", "qemu-arm64e")
    def test_at_any_instruction_the_receiver_is_right_or_unknown(self):
        self.program = self.start("crashes", arguments=["undead"])
        if self.json("dump gScreen")["block"]["allocator"] != "glibc":
            self.skipTest("this allocator does not leave a freed object its isa")
        self.command("breakpoint set -n objc_msgSend --skip-prologue false --one-shot true")
        self.command("continue")
        thread = self.program.process.GetSelectedThread()
        named, seen = set(), set()
        while (frame := thread.GetFrameAtIndex(0)).GetFunctionName() != "do_nothing":
            answer = self.explain()
            if answer["receiver"]:
                selector = "refresh" if "Send" in answer["function"] else None
                self.assert_has(answer, state="freed", selector=selector, crashed=False)
                named.add(answer["function"])
            # A method's lookup is long, and stepping keeps a load-exclusive loop from ending.
            name = frame.GetSymbol().GetName() or ""
            is_looping = frame.GetPC() in seen and name.startswith(("objc_retain", "objc_release"))
            seen.add(frame.GetPC())
            if is_looping or name in ("lookup_imp", "lookUpImpOrForward"):
                caller = next(each for each in thread if each.GetCFA() != frame.GetCFA())
                thread.RunToAddress(caller.GetPC())
            else:
                thread.StepInstruction(False)
            self.assertLess(len(seen), 1000)
        self.assertEqual(
            named, {"objc_msgSend", "objc_msgSendSuper2", "objc_retain", "objc_release"}
        )
