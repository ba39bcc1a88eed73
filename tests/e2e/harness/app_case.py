"""The base class of the tests on the app-shaped program."""

import unittest

from . import app
from .case import DebuggerTest
from .config import MACOS
from .link import RemoteProgram


@unittest.skipIf(MACOS, "needs lldb-server")
class AppTest(DebuggerTest):
    """Each test has a `program` of its own, at the far end of a slow link."""

    def setUp(self):
        self.program = RemoteProgram(self.debugger, app.source())
        self.addCleanup(self.program.close)
