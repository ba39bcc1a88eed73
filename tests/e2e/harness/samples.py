"""Replays the manual's samples, so that they cannot go stale.

A sample is a fenced block after the line `<!-- sample: SOURCE CHECKPOINT -->`, where SOURCE is in
tests/programs/. Its commands start with `(lldb) `, and a line that is only `...` stands for any
lines. Samples of one page that name the same source and checkpoint in a row share one run.
"""

import re
import tempfile
from contextlib import closing
from itertools import groupby
from os import chdir
from pathlib import Path

from . import programs, swift_lldb
from .config import ROOT, config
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


def replay_objc(name, checkpoint, lines):
    """What each line prints. One that is not the plugin's must succeed."""
    with Debugger() as debugger, closing(Program(debugger, name, checkpoint)):
        for line in lines:
            if line.startswith("isa "):
                result = debugger.attempt(line)
                yield (result.GetOutput() or "") + (result.GetError() or "")
            else:
                yield debugger.command(line)


def replay_swift(name, checkpoint, lines):
    """The same in Swift's own LLDB, which alone knows Swift's variables."""
    executable = programs.build(programs.Swift(name))
    checkpoints = re.findall(r'"checkpoint": "(.*)"', programs.run([executable]))
    arrive = ["process launch --no-stdio", *["continue"] * checkpoints.index(checkpoint), "up"]
    printed = swift_lldb.run(executable, [*arrive, *lines])
    first = [command for command, _ in printed].index("up") + 1
    return [text for _, text in printed[first : first + len(lines)]]


def runs_of(page):
    """Yields (source, checkpoint, [(line, documented output)])."""
    for stop, samples in groupby(SAMPLE.findall(page.read_text()), key=lambda sample: sample[:2]):
        steps = [step for *_, block in samples for step in re.split(r"(?m)^\(lldb\) ", block)[1:]]
        yield *stop, [step.partition("\n")[::2] for step in steps]


def check_samples(test, suffixes):
    """Replays the samples whose source has one of these suffixes."""
    chdir(tempfile.mkdtemp(dir=config().scratch))  # for samples that write a file
    runs = [(page, *run) for page in PAGES for run in runs_of(page) if run[0].endswith(suffixes)]
    test.assertTrue(runs)
    for page, source, checkpoint, steps in runs:
        replay = replay_swift if source.endswith(".swift") else replay_objc
        name = Path(source).stem
        program = programs.Cxx(name, "libc++") if source.endswith(".mm") else name
        printed = list(replay(program, checkpoint, [line for line, _ in steps]))
        test.assertEqual(len(printed), len(steps))
        for (line, documented), actual in zip(steps, printed):
            with test.subTest(page=page.name, line=line):
                if line.startswith("isa "):
                    test.assertTrue(matches(documented, actual), f"it now prints:\n{actual}")
