"""Opens a `Core` in LLDB. Unlike the rest of the package, this imports only inside LLDB."""

import contextlib
import tempfile
from pathlib import Path

import lldb
from harness.case import DebuggerTest


def open_module(path):
    """LLDB looks for a core's images by UUID, among the modules that it has open."""
    spec = lldb.SBModuleSpec()
    spec.SetFileSpec(lldb.SBFileSpec(str(path)))
    return lldb.SBModule(spec)


@contextlib.contextmanager
def loaded(debugger, core):
    """Saves the core and makes it the selected target of a harness `Debugger`."""
    with tempfile.TemporaryDirectory() as folder:
        path = core.save(Path(folder, "core"))
        debugger.command(f'target create --core "{path}"')
        target = debugger.sb.GetSelectedTarget()
        try:
            yield target
        finally:
            debugger.sb.DeleteTarget(target)


class MachOTest(DebuggerTest):
    """Tests that forge their own cores. Their module sets ENVIRONMENTS = ["offline"]."""

    def open(self, core):
        """Selects the core as it is now, until the test ends. Returns its SBTarget."""
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        return stack.enter_context(loaded(self.debugger, core))
