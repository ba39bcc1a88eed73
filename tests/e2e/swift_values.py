"""What the tests of Swift's values share."""

import json
import tempfile
from pathlib import Path

from harness.config import config
from harness.programs import PROGRAMS, Swift


def with_mirror(name, source=None, **options):
    """The program NAME.swift, or one with that source, which can call mirror.swift's functions."""
    folder = PROGRAMS / "swift"
    source = source or (folder / f"{name}.swift").read_text("utf-8")
    path = Path(tempfile.mkdtemp(dir=config().scratch), f"{name}.swift")
    path.write_text(source + (folder / "mirror.swift").read_text("utf-8"), "utf-8")
    return Swift(path, **options)


def by_name(dump):
    return {ivar["name"]: ivar for ivar in dump["ivars"]}


def assert_mirrors(test, label):
    """Each field of the object has the value that Swift's own Mirror gives it."""
    dump = test.json(f"dump {test.address(label)}")
    ivars = by_name(dump)
    mirror = json.loads(test.answers[label]["mirror"])
    test.assertEqual(sorted(ivars), sorted(mirror))
    for name, expected in mirror.items():
        with test.subTest(name, type=ivars[name]["type"]):
            test.assertEqual(ivars[name]["value"], expected)
    # A nil and a value that is not decoded are both null, but the second has a note.
    test.assertEqual(dump["notes"], [])
