"""A debugger with the plugin loaded, and a program stopped in it."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import lldb

from . import elf_core, programs
from .config import MACOS, config


class Debugger:
    """A fresh, synchronous LLDB debugger with the plugin loaded. `sb` is its SBDebugger."""

    def __init__(self, plugin=None):
        self.sb = lldb.SBDebugger.Create(False)
        self.sb.SetAsync(False)
        self.sb.SetUseColor(False)
        self.sb.SetTerminalWidth(100)
        self.command("settings set auto-confirm true")
        self.command(f'plugin load "{plugin or config().plugin}"')

    def close(self):
        lldb.SBDebugger.Destroy(self.sb)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def attempt(self, line):
        """Runs any LLDB command and returns its SBCommandReturnObject."""
        result = lldb.SBCommandReturnObject()
        self.sb.GetCommandInterpreter().HandleCommand(line, result)
        return result

    def command(self, line):
        """Runs any LLDB command, which must succeed, and returns its output."""
        result = self.attempt(line)
        if not result.Succeeded():
            raise AssertionError(f"`{line}` failed: {result.GetError()}")
        return result.GetOutput() or ""

    def text(self, arguments):
        """The output of `isa ARGUMENTS`, which must succeed."""
        return self.command(f"isa {arguments}")

    def json(self, arguments):
        """The result of `isa ARGUMENTS --json`, which must be one strict JSON object."""
        output = self.text(f"{arguments} --json")

        def reject(constant):
            raise AssertionError(f"{constant} is not JSON: {output}")

        result = json.loads(output, parse_constant=reject)
        if not isinstance(result, dict):
            raise AssertionError(f"not a JSON object: {output}")
        return result

    def error(self, arguments):
        """The message of `isa ARGUMENTS`, which must fail with one line and no other output."""
        result = self.attempt(f"isa {arguments}")
        output, message = result.GetOutput() or "", (result.GetError() or "").strip()
        if result.Succeeded() or output or len(message.splitlines()) != 1:
            raise AssertionError(f"`isa {arguments}` should fail in one line:\n{output}{message}")
        return message


class Program:
    """A test program stopped at a checkpoint in this run's environment, as the selected target.

    `target` and `process` are what the plugin sees: in the core environment, the core. `answers`
    is {label: {key: value}}, all that the program has written down so far.
    """

    def __init__(self, debugger, program, checkpoint=None, arguments=()):
        self.debugger = debugger
        self.executable = programs.build(program)
        self.arguments = [str(argument) for argument in arguments]
        self.folder = Path(tempfile.mkdtemp(dir=config().scratch))
        self.output = self.folder / "stdout"
        self.errors = self.folder / "stderr"
        self.qemu = None
        self.live_target = self.target = debugger.sb.CreateTarget(str(self.executable))
        self.breakpoint = self.live_target.BreakpointCreateByName("checkpoint_reached")
        try:
            self.launch(checkpoint)
        except BaseException:
            self.close()
            raise

    @property
    def process(self):
        return self.target.GetProcess()

    @property
    def frame(self):
        return self.process.GetSelectedThread().GetSelectedFrame()

    def select(self):
        self.debugger.sb.SetSelectedTarget(self.target)

    def launch(self, checkpoint=None):
        """Runs from the start, in the same target, to the named or else the first checkpoint."""
        self._kill()
        self.output.write_text("")
        self.debugger.sb.SetSelectedTarget(self.live_target)
        if config().emulated:
            self._connect_to_qemu()
            self.live_target.GetProcess().Continue()
        else:
            info, error = self.live_target.GetLaunchInfo(), lldb.SBError()
            info.SetArguments(self.arguments, False)
            info.AddOpenFileAction(1, str(self.output), False, True)
            info.AddOpenFileAction(2, str(self.errors), False, True)
            self.live_target.Launch(info, error)
            if error.Fail():
                raise RuntimeError(f"cannot launch {self.executable}: {error}")
        self._arrive(checkpoint)

    def run_to(self, checkpoint=None):
        """Runs on to the named or else the next checkpoint. A core is replaced by a new one."""
        self.live_target.GetProcess().Continue()
        self._arrive(checkpoint)

    def run_to_crash(self):
        """Runs on to a signal, which must come before any checkpoint."""
        process = self.live_target.GetProcess()
        process.Continue()
        faults = (lldb.eStopReasonSignal, lldb.eStopReasonException)
        if process.GetSelectedThread().GetStopReason() not in faults:
            raise RuntimeError(f"{self.executable} has not crashed: {process}")
        self.read_answers()
        if config().environment == "core":
            self._load_core()
        self.select()

    def read_answers(self):
        """Refreshes `answers` and `checkpoint`, for tests that resume the program themselves."""
        output = self.output.read_text("utf-8", errors="replace")
        self.answers, self.checkpoint = programs.parse_answers(output)

    def close(self):
        self._kill()
        self._drop_core()
        self.debugger.sb.DeleteTarget(self.live_target)

    def runtime_has_symbol(self, part):
        """Whether libobjc has a symbol, exported or local, with this in its name."""
        modules = self.target.module_iter()
        libobjc = next(m for m in modules if m.GetFileSpec().GetFilename().startswith("libobjc"))
        return any(part in (symbol.GetName() or "") for symbol in libobjc)

    def has_local_symbols(self):
        """False for a stripped libobjc, whose association table cannot be found."""
        return self.runtime_has_symbol("_mapStorage")

    def has_side_tables(self):
        """False for a stripped libobjc from before objc4-838."""
        return any(map(self.runtime_has_symbol, ["objc_debug_side_tables_map", "SideTablesMap"]))

    def _arrive(self, checkpoint):
        process = self.live_target.GetProcess()
        while True:
            thread = self._thread_at_checkpoint(process)
            self.read_answers()
            if checkpoint in (None, self.checkpoint):
                break
            process.Continue()
        if config().environment == "core":
            self._load_core()
        self.select()
        self.process.SetSelectedThreadByID(thread.GetThreadID())
        self.process.GetSelectedThread().SetSelectedFrame(1)

    def _thread_at_checkpoint(self, process):
        for thread in process:
            hit = thread.GetStopReason() == lldb.eStopReasonBreakpoint
            if hit and thread.GetStopReasonDataAtIndex(0) == self.breakpoint.GetID():
                return thread
        frames = "\n".join(str(frame) for frame in process.GetSelectedThread())
        said = self.errors.read_text("utf-8", errors="replace")
        raise RuntimeError(f"{self.executable} is at no checkpoint: {process}\n{frames}\n{said}")

    def _connect_to_qemu(self):
        socket = self.folder / "gdb"
        socket.unlink(missing_ok=True)
        with open(self.output, "w") as output, open(self.errors, "w") as errors:
            command = [*programs.emulator(), "-g", socket, self.executable, *self.arguments]
            self.qemu = subprocess.Popen(command, stdout=output, stderr=errors)
        while not socket.exists() and self.qemu.poll() is None:
            time.sleep(0.01)
        self._connect_to_server(socket)

    def _connect_to_server(self, socket):
        self.debugger.command(f"settings set target.exec-search-paths {programs.SYSROOT}/lib")
        self.debugger.command(f"process connect -p gdb-remote unix-connect://{socket}")

    def _load_core(self):
        self._drop_core()
        self.core = Path(tempfile.mkdtemp(dir=self.folder), "core")
        self.debugger.sb.SetSelectedTarget(self.live_target)
        kind = "--style=modified-memory" if MACOS else "--plugin-name=minidump --style=full"
        # LLDB 14 saves no full core, and 22 hangs on loading some that it saved at a breakpoint.
        if MACOS or "version 19." in lldb.SBDebugger.GetVersionString():
            self.debugger.command(f'process save-core {kind} "{self.core}"')
        else:
            elf_core.save(self.live_target.GetProcess(), self.core)
        self.target = self.debugger.sb.CreateTarget(str(self.executable))
        if not self.target.LoadCore(str(self.core)).IsValid():
            raise RuntimeError(f"LLDB cannot load its own core of {self.executable}")

    def _drop_core(self):
        if self.target is not self.live_target:
            self.debugger.sb.DeleteTarget(self.target)
            self.core.unlink()
            self.target = self.live_target

    def _kill(self):
        self.live_target.GetProcess().Kill()
        if self.qemu:
            self.qemu.kill()
            self.qemu.wait()
            self.qemu = None
