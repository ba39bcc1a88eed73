"""The manual agrees with the product: its samples, its flags and its limits."""

import re
import unittest

from harness.config import MACOS, ROOT, config
from harness.limits import LIMITS
from harness.samples import SAMPLE, check_samples
from harness.session import Debugger

ENVIRONMENTS = ["live"]


@unittest.skipIf(MACOS or config().runtime, "the samples show the stand-in runtime")
class Manual(unittest.TestCase):
    def test_samples_are_what_the_commands_print(self):
        check_samples(self, (".m", ".mm"))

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
