"""The names of code in a program without symbols, and the lines of blocks in one that has them."""

import json
import re
from pathlib import Path

from harness.case import ProgramTest, only_in
from harness.config import MACOS, config
from harness.programs import PROGRAMS

ENVIRONMENTS = ["live", "core", "qemu-arm64"]

SOURCE = (PROGRAMS / "stripped.m").read_text()


def without_symbols():
    path = Path(config().scratch, "bare.m")
    path.write_text(SOURCE + "// objc-cc: -Wl,-x,-S\n")
    return path


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


class CodeTest(ProgramTest):
    def fields(self):
        return {ivar["name"]: ivar for ivar in self.json(f"dump {self.address('feed')}")["ivars"]}

    def flat(self, arguments):
        """The text, without the line breaks of wrapping."""
        return " ".join(self.text(arguments).split())


class Stripped(CodeTest):
    program = without_symbols()

    def location(self, address):
        target = self.stopped.target
        header = target.GetModuleAtIndex(0).GetObjectFileHeaderAddress().GetLoadAddress(target)
        return f"bare+{int(address, 16) - header:#x}"

    def assert_names(self, **expected):
        fields = self.fields()
        self.assertEqual({name: fields[name]["symbol"] for name in expected}, expected)

    def test_lldb_has_no_names(self):
        self.assertNotIn("reload", self.command("thread backtrace"))

    def test_methods(self):
        self.assert_names(_reload="-[Feed reload]", _shared="+[Feed shared]")

    def test_categories(self):
        if MACOS:
            self.assert_names(_next="-[Feed next]", _logged="-[NSObject logged]")
        else:
            self.assert_names(_next="-[Feed(Paging) next]", _logged="-[NSObject(Logging) logged]")

    def test_a_class_that_is_not_realized(self):
        if MACOS:
            self.skipTest("the program cannot reach that method there")
        self.assertFalse(self.json("class Unused")["realized"])
        self.assert_names(_never="-[Unused never]")

    def test_swizzled_code_keeps_its_name(self):
        self.assert_names(_first="-[Feed second]", _second="-[Feed first]")

    def test_a_function_is_no_method_even_when_it_serves_as_one(self):
        plain, replacement = self.address("plain"), self.address("replacement")
        self.assert_names(_plain=self.location(plain), _replaced=self.location(replacement))

    def test_a_block_is_named_by_the_one_function_that_makes_it(self):
        fields = self.fields()
        self.assertRegex(fields["_onDone"]["symbol"], r"^bare\+0x\w+, made in -\[Feed reload\]$")
        self.assertIn("block in -[Feed reload], captured", self.flat("cycles"))

    def test_a_block_whose_maker_has_no_name_gives_its_own_code(self):
        for name in ("_nested", "_constant"):
            with self.subTest(name):
                field = self.fields()[name]
                ivars = self.json(f"dump {field['value']}")["ivars"]
                (code,) = (ivar["value"] for ivar in ivars if ivar["name"] == "invoke")
                self.assertEqual(field["symbol"], self.location(code))

    def test_frames_and_globals_in_owners(self):
        owners = self.json(f"owners {self.address('feed')}")["owners"]
        frames = {owner.get("function") for owner in owners if owner["kind"] == "stack"}
        self.assertIn("-[Feed reload]", frames)
        self.assertTrue(any(re.fullmatch(r"bare\+0x\w+", frame or "") for frame in frames), frames)
        location = self.location(self.address("global"))
        self.assertIn(location, [owner.get("location") for owner in owners])
        self.assertIn(f"global at {location}", self.flat(f"owners {self.address('feed')}"))

    def test_no_command_shows_a_made_up_name(self):
        feed = self.address("feed")
        questions = [f"dump {feed} --depth 1", f"owners {feed}", f"refcount {feed}", "class Feed"]
        for question in (*questions, "cycles", "leaks", "heap __NSMallocBlock__"):
            with self.subTest(question):
                self.assertNotIn("unnamed_symbol", self.text(question))
                self.assertNotIn("unnamed_symbol", json.dumps(self.json(question)))

    @only_in("live")
    def test_a_trace(self):
        program = self.start(self.program)
        feed = program.answers["feed"]["address"]
        self.text(f"trace start {feed}")
        program.run_to("retained")
        report = self.text("trace report --events")
        self.assertIn("-[Feed(Paging) keep]" if not MACOS else "-[Feed keep]", report)
        self.assertNotIn("unnamed_symbol", report)


class WithDebugInfo(CodeTest):
    program = "stripped"
    line = line_of("_onDone = ^{")

    def assert_has_line(self, entry):
        self.assert_has(entry, file="stripped.m", line=self.line)

    def test_dump(self):
        block = self.fields()["_onDone"]
        self.assert_has_line(block)
        for subject in (self.address("feed"), block["value"]):
            self.assertIn(f"_block_invoke at stripped.m:{self.line}", self.flat(f"dump {subject}"))

    def test_owners_and_cycles(self):
        words = f"block in -[Feed reload], captured at stripped.m:{self.line}"
        self.assertIn(words, self.flat(f"owners {self.address('feed')}"))
        self.assertIn(words, self.flat("cycles"))
        owners = self.json(f"owners {self.address('feed')}")["owners"]
        members = self.json("cycles")["cycles"][0]["members"]
        for entries in (owners, members):
            self.assert_has_line(next(entry for entry in entries if entry["kind"] == "block"))

    def test_heap(self):
        words = f"block in -[Feed reload] at stripped.m:{self.line}"
        self.assertIn(words, self.flat("heap __NSMallocBlock__"))
        lines = {each["line"] for each in self.json("heap __NSMallocBlock__")["instances"]}
        self.assertEqual(lines, {self.line, line_of("_nested = ^{")})

    def test_files(self):
        folder = self.stopped.folder
        self.text(f"cycles --dot {folder}/cycles.dot")
        self.text(f"snapshot {folder}/heap.heapsnapshot")
        for name in ("cycles.dot", "heap.heapsnapshot"):
            self.assertIn(f"at stripped.m:{self.line}", (folder / name).read_text())

    def test_refcount(self):
        line = line_of("_nested = ^{")
        self.assertIn(f"stripped.m:{line}", self.flat(f"refcount {self.address('feed')}"))
