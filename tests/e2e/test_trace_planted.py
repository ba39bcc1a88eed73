"""Whether `isa trace report` names the guilty function, in programs with a planted bug.

| Variable | Meaning |
|---|---|
| ISA_PLANTED_SEED | The first seed; 0 by default |
| ISA_PLANTED_COUNT | How many programs; by default 250, of which 200 have a bug to find |
| ISA_PLANTED_KEEP | A folder for the source and the report of each program that was missed |
"""

import collections
import os
import re
from pathlib import Path

from harness.case import DebuggerTest
from harness.config import config
from harness.session import Program
from planted import story as stories

ENVIRONMENTS = ["live"]

FIRST_SEED = int(os.environ.get("ISA_PLANTED_SEED", 0))
COUNT = int(os.environ.get("ISA_PLANTED_COUNT", 250))
KEEP = os.environ.get("ISA_PLANTED_KEEP")

VERDICTS = ["guilty", "other half", "nobody", "innocent"]


def has_bug_to_find(story):
    return story.kind not in (stories.NO_BUG, stories.EARLIER_BUG)


def judge(story, suspect):
    if suspect is None:
        return "nobody"
    if not has_bug_to_find(story):
        return "innocent"
    # A block counts as part of the function in which it is written.
    function = re.sub(r"^__\d*(.+)_block_invoke(_\d+)?$", r"\1", suspect)
    verdicts = {story.bug.guilty: "guilty", story.bug.other_half: "other half"}
    return verdicts.get(function, "innocent")


def is_miss(story, verdict):
    return verdict == "innocent" or (verdict == "nobody" and has_bug_to_find(story))


def table(title, results, row_of):
    rows = collections.defaultdict(collections.Counter)
    for story, verdict in results:
        rows[row_of(story)][verdict] += 1
    lines = [f"{title:26}" + "".join(f"{verdict:>12}" for verdict in VERDICTS)]
    for name, row in sorted(rows.items()):
        lines.append(f"{name:26}" + "".join(f"{row[verdict]:12}" for verdict in VERDICTS))
    return "\n".join(lines)


class PlantedBugs(DebuggerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.results, cls.surpluses = [], {}
        builds = collections.defaultdict(list)
        for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
            story = stories.generate(seed)
            builds[story.flags].append(story)
        for build in builds.values():
            cls.examine_all(build)
        cls.with_bug = [result for result in cls.results if has_bug_to_find(result[0])]
        print("", table("kind", cls.results, lambda story: story.kind), sep="\n")
        print("", table("build", cls.with_bug, lambda story: story.flags), sep="\n")
        print("", table("report taken", cls.with_bug, lambda story: story.ending), sep="\n")

    @classmethod
    def examine_all(cls, build):
        path = Path(config().scratch, "planted.m")
        path.write_text(stories.link(build))
        program = Program(cls.debugger, path, "prepared")
        try:
            for story in build:
                cls.results.append((story, cls.examine(program, story)))
            program.run_to("done")
            for story in build:
                cls.surpluses[story.seed] = program.answers[str(story.seed)]["surplus"]
        finally:
            program.close()

    @classmethod
    def examine(cls, program, story):
        program.run_to("start")
        address = program.answers[str(story.seed)]["address"]
        cls.debugger.text(f"trace start {address} --keep-running")
        program.run_to("report")
        (trace,) = cls.debugger.json("trace report")["traces"]
        verdict = judge(story, trace.get("suspect"))
        if is_miss(story, verdict):
            cls.describe_miss(story, trace)
        if trace["state"] == "tracing":
            cls.debugger.text("trace stop")
        cls.debugger.text("trace clear")
        return verdict

    @classmethod
    def describe_miss(cls, story, trace):
        guilty = story.bug.guilty if has_bug_to_find(story) else "nobody"
        line = f"seed {story.seed}, {story.kind}, {story.flags}, {story.ending}: "
        line += f"wanted {guilty}, got {trace.get('suspect') or 'nobody'}"
        print(line)
        if KEEP:
            Path(KEEP).mkdir(parents=True, exist_ok=True)
            Path(KEEP, f"{story.seed}.m").write_text(stories.link([story]))
            report = cls.debugger.text("trace report --events")
            Path(KEEP, f"{story.seed}.txt").write_text(f"{line}\n{report}")

    def seeds(self, results, *verdicts):
        return [story.seed for story, verdict in results if verdict in verdicts]

    def test_each_count_is_wrong_by_what_was_planted(self):
        planted = {story.seed: story.bug.surplus for story, _ in self.results}
        self.assertEqual(self.surpluses, planted)

    def test_the_suspect_is_right_in_85_percent(self):
        right = self.seeds(self.with_bug, "guilty", "other half")
        self.assertGreaterEqual(len(right), 0.85 * len(self.with_bug))

    def test_an_innocent_function_is_named_in_at_most_1_percent(self):
        wrong = self.seeds(self.with_bug, "innocent")
        self.assertLessEqual(len(wrong), 0.01 * len(self.with_bug), wrong)

    def test_there_is_no_suspect_without_a_bug_in_the_trace(self):
        without_bug = [result for result in self.results if not has_bug_to_find(result[0])]
        self.assertEqual(self.seeds(without_bug, "innocent"), [])
