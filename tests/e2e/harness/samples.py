"""Replays the manual's samples, so that they cannot go stale.

A sample is a fenced block after the line `<!-- sample: SOURCE CHECKPOINT -->`, where SOURCE is in
tests/programs/. Its commands start with `(lldb) `, and a line that is only `...` stands for any
lines. Samples of one page that name the same source and checkpoint in a row share one run.
"""

import re
import tempfile
from contextlib import ExitStack, closing
from os import chdir
from pathlib import Path

from .config import ROOT, config
from .programs import Swift
from .session import Debugger, Program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SAMPLE = re.compile(r"<!-- sample: (\S+) (\S+) -->\n```\w*\n(.*?)```", re.DOTALL)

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


def replay(test, debugger, block):
    for step in re.split(r"(?m)^\(lldb\) ", block)[1:]:
        line, _, documented = step.partition("\n")
        with test.subTest(line):
            result = debugger.attempt(line)
            actual = (result.GetOutput() or "") + (result.GetError() or "")
            if line.startswith("isa "):
                test.assertTrue(matches(documented, actual), f"it now prints:\n{actual}")
            else:
                test.assertTrue(result.Succeeded(), actual)


def check_samples(test, suffix):
    """Replays the samples whose source has this suffix."""
    chdir(tempfile.mkdtemp(dir=config().scratch))  # for samples that write a file
    replayed = 0
    for page in PAGES:
        with test.subTest(page.name), ExitStack() as run:
            stopped_at = None
            for source, checkpoint, block in SAMPLE.findall(page.read_text()):
                if not source.endswith(suffix):
                    continue
                if stopped_at != (source, checkpoint):
                    run.close()
                    name = Path(source).stem
                    program = Swift(name) if suffix == ".swift" else name
                    debugger = run.enter_context(Debugger())
                    run.enter_context(closing(Program(debugger, program, checkpoint)))
                    stopped_at = (source, checkpoint)
                replay(test, debugger, block)
                replayed += 1
    test.assertGreater(replayed, 0)
