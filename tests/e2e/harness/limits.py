"""The limits that the source defines, by name."""

import re

from harness.config import ROOT

LIMITS = {
    name: int(value)
    for folder in ("runtime_model", "plugin")
    for file in (ROOT / folder).rglob("*.[ch]")
    for name, value in re.findall(r"#define ((?:RM_)?MAX_\w+) (\d+)", file.read_text())
}
