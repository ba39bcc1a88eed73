"""Whatever the target's names and strings hold, they stay text, and the text keeps its shape.

Each name of programs/everything.m gets a placeholder, which is then overwritten in the executable:
in the runtime's metadata, the type encodings, the symbols and the debug information alike.
"""

import json
import re
import shutil
import subprocess
import tempfile
import unicodedata
import unittest
from contextlib import closing
from pathlib import Path
from unittest import mock

from harness import faults, programs
from harness.config import MACOS, config
from harness.every_command import TRACING, dot_file, every_command, snapshot_file
from harness.session import Program

ENVIRONMENTS = ["live"]

PAYLOADS = {
    "escape codes": b"\x1b[2J\x1b]0;title\x07\r\x08\x7f\xc2\x9b31m\xe2\x80\xae\xe2\x80\xa8",
    "lines": b"\nerror: forged\n\t\x0b\x0c\xc2\x85",
    "quotes": b'"];x->y[label="\\N&lt;<b>{\'}%s%n\\',
    "commands": b"`x=0`';script 1/0;$(x)${y}",
    "invalid UTF-8": b"\xff\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82",
    "wide": "漢字🙂".encode() * 4,
    "long": b"Long",
}
SIZES = {"long": 300}
USUAL_SIZE = 40
OWN_COMMANDS = (
    rb"register read --format hex sp|thread plan list \d+"
    rb"|watchpoint command add -o 'isa trace hit \d+' \d+"
)
OWN_STYLES = r"\x1b\[(0|1|2|33|36)m"
DIRECTIONS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def build_with(payload, size):
    folder = Path(tempfile.mkdtemp(dir=config().scratch))
    placeholder = "Q" * (size - 1) + "Z"
    source = folder / "hostile.m"
    source.write_text((programs.PROGRAMS / "everything.m").read_text().replace("Xx", placeholder))
    name = (payload * size)[:size] if size > USUAL_SIZE else payload.ljust(size, b"_")
    executable = folder / name[:200].decode(errors="ignore").replace("/", "")
    executable.write_bytes(programs.build(source).read_bytes().replace(placeholder.encode(), name))
    executable.chmod(0o755)
    return executable


def columns(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


@unittest.skipIf(MACOS, "an edited executable loses its signature")
class HostileNames(unittest.TestCase):
    def assert_is_text(self, text):
        """Bytes that are not UTF-8 arrive as surrogates."""
        for c in set(text) - {"\n"}:
            is_active = unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in DIRECTIONS
            self.assertFalse(is_active, f"{c!a} in {text!a}")

    def check(self, debugger, case):
        if case.endswith("--json"):
            self.assert_is_text(debugger.text(case))
            debugger.json(case.removesuffix("--json"))
            return
        text = re.sub(OWN_STYLES, "", debugger.text(case))
        self.assert_is_text(text)
        self.assertNotRegex(text, r"(?m)^error: forged")
        self.assertEqual([line for line in text.splitlines() if columns(line) > 100], [])

    def check_drawing(self, path):
        self.assert_is_text(path.read_bytes().decode())
        if not shutil.which("dot"):
            return
        drawn = subprocess.run(["dot", "-Tjson", path], capture_output=True, check=True)
        self.assertEqual(drawn.stderr, b"")
        nodes = [node["name"] for node in json.loads(drawn.stdout)["objects"]]
        self.assertEqual(sorted(nodes), sorted(re.findall(r"(?m)^  (n\d+) \[", path.read_text())))

    def check_program(self, program):
        debugger = program.debugger
        start, report, stop = TRACING
        self.check(debugger, start)
        program.run_to("touched")
        for case in [report, f"{report} --json", stop, *every_command(program), "heap --since"]:
            with self.subTest(case):
                self.check(debugger, case)
        self.check_drawing(dot_file(program))
        self.assertIn("(GC roots)", json.loads(snapshot_file(program).read_text())["strings"])
        # These errors quote the target. By address: LLDB 14 crashes on a type with <> in its name.
        node = f"((id){program.answers['node']['address']})"
        for case in [f"decode {node}->nxet", f"decode {node}->tail", "decode lokal", "class NodeQ"]:
            self.assert_is_text(debugger.error(case))
        self.assertIn("Node", debugger.error(f"decode {node}->nxet"))

    def test_every_command(self):
        for kind, payload in PAYLOADS.items():
            executable = build_with(payload, SIZES.get(kind, USUAL_SIZE))
            with self.subTest(kind), faults.debugger() as debugger, faults.lldb_commands() as run:
                with mock.patch.object(programs, "build", return_value=executable):
                    program = Program(debugger, None, "ready")
                with closing(program):
                    debugger.sb.SetUseColor(kind == "escape codes")
                    shown = debugger.json("decode node")["class"]["name"]
                    self.assertIn(payload.decode(errors="replace")[:4], shown)
                    self.check_program(program)
                self.assertTrue(run)
                self.assertEqual([c for c in run if not re.fullmatch(OWN_COMMANDS, c)], [])

    def test_json_holds_any_number(self):
        with faults.debugger() as debugger, closing(Program(debugger, "everything", "ready")):
            values = {ivar["name"]: ivar["value"] for ivar in debugger.json("dump node")["ivars"]}
        names = ["not_a_number", "infinite", "below_all", "least", "most"]
        self.assertEqual([values[n] for n in names], ["nan", "inf", "-inf", -(2**63), 2**64 - 1])
