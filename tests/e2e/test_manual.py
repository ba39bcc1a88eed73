"""Replays the manual's samples, so that they cannot go stale.

A sample is a fenced block after the line `<!-- sample: PROGRAM.m CHECKPOINT -->`. Its commands
start with `(lldb) `, and a line that is only `...` stands for any lines. Samples of one page that
name the same program and checkpoint in a row share one run.
"""

import re
import tempfile
import unittest
from contextlib import ExitStack, closing
from os import chdir
from pathlib import Path

from harness.config import MACOS, config
from harness.limits import LIMITS
from harness.session import Debugger, Program

ENVIRONMENTS = ["live"]

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SAMPLE = re.compile(r"<!-- sample: (\S+)\.m (\S+) -->\n```\w*\n(.*?)```", re.DOTALL)

# What differs from one run or machine to the next.
VARYING = [
    (r"0x[0-9a-f]{5,}", "ADDRESS"),
    (r"\b[01]{30,}\b", "BITS"),
    (r"(side table|slot|[Pp]rocess|tid =) \w+", r"\1 N"),
    (r"\S*/libobjc\.so", "libobjc"),
    (r"[\d.]+ [KMG]i?B\b", "SIZE"),
    (r"\s+", " "),
]


def masked(text):
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def matches(documented, actual):
    parts = re.split(r"(?m)^\.\.\.$", documented)
    return re.fullmatch(".*".join(re.escape(masked(part)) for part in parts), masked(actual))


@unittest.skipIf(MACOS or config().runtime, "the samples show the stand-in runtime")
class Manual(unittest.TestCase):
    def replay(self, debugger, block):
        for step in re.split(r"(?m)^\(lldb\) ", block)[1:]:
            line, _, documented = step.partition("\n")
            with self.subTest(line):
                result = debugger.attempt(line)
                actual = (result.GetOutput() or "") + (result.GetError() or "")
                if line.startswith("isa "):
                    self.assertTrue(matches(documented, actual), f"it now prints:\n{actual}")
                else:
                    self.assertTrue(result.Succeeded(), actual)

    def test_samples_are_what_the_commands_print(self):
        chdir(tempfile.mkdtemp(dir=config().scratch))  # for samples that write a file
        for page in PAGES:
            with self.subTest(page.name), ExitStack() as run:
                stopped_at = None
                for program, checkpoint, block in SAMPLE.findall(page.read_text()):
                    if stopped_at != (program, checkpoint):
                        run.close()
                        debugger = run.enter_context(Debugger())
                        run.enter_context(closing(Program(debugger, program, checkpoint)))
                        stopped_at = (program, checkpoint)
                    self.replay(debugger, block)

    def test_every_command_has_a_page_with_a_sample_and_all_its_flags(self):
        with Debugger() as debugger:
            commands = re.findall(r"(?m)^ +(\w+) +-- ", debugger.command("help isa"))
            self.assertIn("decode", commands)
            for name in commands:
                with self.subTest(name):
                    page = (ROOT / "docs/commands" / f"{name}.md").read_text()
                    self.assertRegex(page, SAMPLE)
                    documented = page + (ROOT / "docs/commands/README.md").read_text()
                    for flag in re.findall(r"(?m)^  (--\S+)", debugger.command(f"help isa {name}")):
                        self.assertIn(flag, documented)

    def test_the_table_of_limits_agrees_with_the_source(self):
        table = (ROOT / "docs/limits.md").read_text()
        documented = {
            name: int(value.replace(",", ""))
            for value, name in re.findall(r"(?m)^\|.*\| ([\d,]+) \| `(\w+)` \|", table)
        }
        self.assertIn("RM_MAX_DUMP_DEPTH", documented)
        self.assertEqual(documented, {name: LIMITS.get(name) for name in documented})
