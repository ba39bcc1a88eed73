"""glibc's records through LLDB. tests/glibc checks the back end itself, block by block."""

import shutil
import unittest
from contextlib import closing
from pathlib import Path

from harness import elf_core, programs
from harness.case import DebuggerTest, only_in
from harness.config import MACOS, config
from harness.session import Debugger, Program

ENVIRONMENTS = ["live", "core", "qemu-arm64"]


@unittest.skipIf(MACOS or config().runtime, "the program must run on glibc's malloc")
class Glibc(DebuggerTest):
    def check_cells(self, program):
        for label, cell in program.answers.items():
            if label.startswith("cell ") and cell["size"]:
                self.assert_has(self.json(f"dump {cell['address']}")["block"], **cell)
            elif label.startswith("cell "):
                self.error(f"decode {cell['address']}", "a free block")

    def cells_in(self, heap):
        return next(row for row in heap["classes"] if row["name"] == "Cell")

    def check_heap(self, program):
        self.check_cells(program)
        heap = self.json("heap")
        self.assertEqual(heap["scan"]["bytes_guessed"], 0)
        self.assert_has(self.cells_in(heap), **program.answers["cells"])

    @only_in("live", "core")
    def test_sizes_and_states(self):
        self.check_heap(self.start("glibc_heap"))

    @only_in("live")
    def test_an_elf_core(self):
        program = self.start("glibc_heap")
        path = Path(config().scratch, "glibc-core")
        elf_core.save(program.process, path)
        target = self.debugger.sb.CreateTarget(str(program.executable))
        self.addCleanup(self.debugger.sb.DeleteTarget, target)
        self.assertTrue(target.LoadCore(str(path)).IsValid())
        self.check_heap(program)

    @only_in("live")
    def test_a_libc_without_local_symbols(self):
        def libc_of(program):
            """The loaded one: LLDB may also list one that it saw earlier."""
            code = int(program.answers["libc"]["code"], 16)
            return program.target.ResolveLoadAddress(code).module

        program = self.start("glibc_heap")
        stripped = Path(config().scratch, "stripped", "libc.so.6")
        stripped.parent.mkdir(exist_ok=True)
        shutil.copy(libc_of(program).file.fullpath, stripped)
        # Without these two, LLDB finds no separate file of symbols either.
        sections = ["-R", ".note.gnu.build-id", "-R", ".gnu_debuglink"]
        programs.run(["strip", *sections, stripped])
        with Debugger() as self.debugger:
            self.command(f'settings set target.env-vars "LD_LIBRARY_PATH={stripped.parent}"')
            with closing(Program(self.debugger, "glibc_heap")) as program:
                self.assertEqual(libc_of(program).file.fullpath, str(stripped))
                self.assertFalse(libc_of(program).FindSymbol("main_arena").IsValid())
                self.check_heap(program)
                self.check_stopped_in_malloc(program)

    def check_stopped_in_malloc(self, program):
        program.target.BreakpointCreateByName("malloc", "libc.so.6").SetOneShot(True)
        program.process.Continue()
        freed = program.answers["cell 1"]["address"]
        for _ in range(4):
            for _ in range(50):
                program.process.GetSelectedThread().StepInstruction(False)
            self.assertRegex(self.text("heap"), "^best guess:[^$]*stopped\\s+in\\s+malloc")
            self.assertNotIn("a buffer", self.error(f"decode {freed}"))

    @only_in("live")
    def test_the_only_thread_is_stopped_in_malloc(self):
        self.check_stopped_in_malloc(self.start("glibc_heap"))

    @only_in("qemu-arm64")
    def test_without_regions_it_says_what_it_cannot_see(self):
        program = self.start("glibc_heap")
        self.check_cells(program)
        large = program.answers["large"]
        self.assert_has(self.json(f"dump {large['address']}")["block"], **large)
        cells = program.answers["cells"]
        self.assert_has(
            self.cells_in(self.json("heap")),
            count=cells["count"] - 1,
            bytes=cells["bytes"] - large["size"],
        )
        text = " ".join(self.text("heap").split())
        self.assertRegex(text, "^partial answer: the target lists no memory regions.*large block")
