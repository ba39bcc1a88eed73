"""The manual's samples of Swift."""

import unittest

from harness.config import MACOS
from harness.samples import check_samples

ENVIRONMENTS = ["live"]


@unittest.skipIf(MACOS, "the samples show Linux's ABI")
class Manual(unittest.TestCase):
    def test_samples_are_what_the_commands_print(self):
        check_samples(self, (".swift",))
