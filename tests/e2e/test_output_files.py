"""--output and --dot: what they write, and what they refuse to replace."""

import json
import os
import resource
import signal
import stat
import tempfile
from pathlib import Path
from unittest import mock

from harness.case import ProgramTest
from harness.config import config
from harness.every_command import every_command

ENVIRONMENTS = ["live"]

SOURCE = "int main(void) {}\n"
WRITERS = ("runtime --output", "runtime --json --output", "cycles --dot")
# As the first release wrote it.
OLD_GRAPH = """digraph cycles {
  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11];
  edge [fontname=Helvetica, fontsize=10];
  n1 [label="Old"];
}
"""


class Files(ProgramTest):
    program = "everything"

    def setUp(self):
        super().setUp()
        self.folder = Path(tempfile.mkdtemp(dir=config().scratch)).resolve()
        self.file = self.folder / "answer"
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def tearDown(self):
        self.assertEqual(list(self.folder.rglob(".isa-*")), [], "a temporary file is left")

    def test_every_command_writes_what_it_would_print(self):
        for case in every_command(self.stopped):
            if "--dot" in case or case.startswith("snapshot"):
                continue
            with self.subTest(case):
                self.text(case)  # so that both runs below reuse one scan
                printed = self.text(case)
                said = self.text(f"{case} --output answer")
                written = self.file.read_text()
                if "--json" in case:
                    self.assertEqual(json.loads(written), json.loads(printed))
                    self.assertEqual(json.loads(said)["output"], str(self.file))
                else:
                    self.assertEqual(written, printed + "# written by isa\n")
                    self.assertEqual(said.split()[-2:], ["wrote", str(self.file)])

    def test_a_file_has_no_colour(self):
        self.debugger.sb.SetUseColor(True)
        self.addCleanup(self.debugger.sb.SetUseColor, False)
        self.assertIn("\x1b", self.text("decode node"))
        self.text("decode node --output answer")
        self.assertNotIn("\x1b", self.file.read_text())

    def test_the_users_own_file_needs_force(self):
        lookalikes = ['{"title": "mine", "notes": []}\n', "digraph cycles {\n  a -> a;\n}\n", "\n"]
        for writer in WRITERS:
            for content in (SOURCE, *lookalikes):
                with self.subTest(writer, content=content):
                    self.file.write_text(content)
                    self.error(f"{writer} answer", "answer", "--force")
                    self.assertEqual(self.file.read_text(), content)
                    self.text(f"{writer} answer --force")
                    self.assertNotEqual(self.file.read_text(), content)

    def test_an_empty_file_and_its_own_kind_are_replaced_by_rename(self):
        for writer in WRITERS:
            with self.subTest(writer):
                self.file.write_text("")
                for _ in range(2):
                    with self.file.open() as old:
                        self.text(f"{writer} answer")
                        self.assertNotEqual(os.fstat(old.fileno()).st_ino, self.file.stat().st_ino)

    def test_a_graph_from_the_first_release_is_replaced(self):
        self.file.write_text(OLD_GRAPH)
        self.error("runtime --output answer", "--force")
        self.text("cycles --dot answer")
        self.assertNotIn("Old", self.file.read_text())

    def test_an_answer_is_no_graph_and_an_annotated_one_is_the_users(self):
        self.text("runtime --output answer")
        self.error("cycles --dot answer", "--force")
        self.file.write_text(self.file.read_text() + "ask Kim about this\n")
        self.error("runtime --output answer", "--force")

    def test_tilde(self):
        home = self.folder / "home"
        home.mkdir()
        with mock.patch.dict(os.environ, HOME=str(home)):
            for number, writer in enumerate(WRITERS):
                self.text(f"{writer} ~/{number}")
                self.error(f"{writer} ~", "folder")
                self.error(f"{writer} ~no-such-user/file", "home folder")
        self.assertEqual(sorted(os.listdir(home)), ["0", "1", "2"])
        self.assertEqual(os.listdir(self.folder), ["home"])

    def test_a_link_is_followed_and_kept(self):
        link = self.folder / "link"
        link.symlink_to("answer")
        for writer in WRITERS:
            self.file.unlink(missing_ok=True)
            self.error(f"{writer} link", "symbolic link")
            self.file.write_text(SOURCE)
            self.error(f"{writer} link", "--force")
            self.text(f"{writer} link --force")
            self.assertTrue(link.is_symlink())
            self.assertNotEqual(self.file.read_text(), SOURCE)

    def test_what_is_no_regular_file_is_refused_even_with_force(self):
        os.mkfifo("pipe")
        os.mkdir("folder")
        os.symlink("loop", "loop")
        refusals = {
            "folder": "folder",
            "missing/": "folder does not exist",
            "missing/file": "folder does not exist",
            "loop": "symbolic links",
            "-": "only to files",
            "pipe": "not a regular file",
        }
        for writer in WRITERS:
            for name, reason in refusals.items():
                self.error(f"{writer} {name} --force", "cannot write", reason)
        self.assertEqual(sorted(os.listdir()), ["folder", "loop", "pipe"])
        self.assertTrue(stat.S_ISFIFO(os.stat("pipe").st_mode))

    def test_modes(self):
        self.addCleanup(os.umask, os.umask(0o027))
        self.text("runtime --output answer")
        self.assertEqual(stat.S_IMODE(self.file.stat().st_mode), 0o640)
        for mode in (0o600, 0o666):
            self.file.chmod(mode)
            self.text("runtime --output answer")
            self.assertEqual(stat.S_IMODE(self.file.stat().st_mode), mode)
        self.file.chmod(0o444)
        self.error("runtime --output answer", "read-only", "--force")

    def test_a_failed_command_leaves_the_files_alone(self):
        self.file.write_text(SOURCE)
        self.error("cycles 0x10 --output answer --dot graph --force", "not mapped")
        self.assertEqual(self.file.read_text(), SOURCE)
        self.assertEqual(os.listdir(), ["answer"])

    def test_a_failed_write_leaves_the_file_alone(self):
        self.file.write_text(SOURCE)
        self.text("runtime")
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            result = self.debugger.attempt("isa runtime --output answer --force")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        self.assertIn("too large", result.GetError())
        self.assertEqual(self.file.read_text(), SOURCE)

    def test_two_flags_cannot_name_one_file(self):
        self.error("cycles --output answer --dot ./answer", "this file twice")
        self.assertEqual(os.listdir(), [])

    def test_a_refusal_comes_before_the_scan_and_the_mark(self):
        self.start("everything")
        self.file.write_text(SOURCE)
        self.error("cycles --dot answer", "--force")
        self.error("heap --mark --output answer", "--force")
        self.error("heap --since", "no mark")
        self.assertFalse(self.json("heap")["scan"]["reused"])
