"""An LLDB of its own on a pseudo-terminal, for tests that type, press Ctrl-C or quit."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time

from .config import config

PATIENCE = 60  # seconds; only a hang takes this long


class Terminal:
    """LLDB with the plugin loaded, after it has been given these commands as options."""

    def __init__(self, *commands, stdin=None):
        commands = [f'plugin load "{config().plugin}"', "settings set auto-confirm true", *commands]
        options = [word for command in commands for word in ("-o", command)]
        self.pty, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 100, 0, 0))
        self.lldb = subprocess.Popen(
            [config().lldb, "-x", "--no-use-colors", *options],
            stdin=stdin or theirs,
            stdout=theirs,
            stderr=theirs,
            env={**os.environ, "TERM": "dumb"},
            start_new_session=True,
        )
        os.close(theirs)
        self.unread = b""

    def close(self):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.lldb.pid, signal.SIGKILL)
        self.lldb.wait()
        os.close(self.pty)

    def type(self, keys):
        os.write(self.pty, keys.encode())

    def press_ctrl_c(self):
        self.lldb.send_signal(signal.SIGINT)

    def until(self, expected, command=None, patience=PATIENCE):
        """Types the command, if any. Returns the output up to the end of the expected text."""
        if command:
            self.type(f"{command}\n")
        deadline = time.monotonic() + patience
        while expected.encode() not in self.unread:
            if time.monotonic() > deadline:
                raise AssertionError(f"LLDB did not say {expected!r}: {self.unread[-2000:]}")
            self._read()
        before, found, self.unread = self.unread.partition(expected.encode())
        return (before + found).decode(errors="replace")

    def watch(self, seconds):
        """Waits as a terminal would: LLDB stalls if nothing takes its output."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._read()

    def wait_for_exit(self, patience):
        """LLDB's exit status."""
        deadline = time.monotonic() + patience
        while self.lldb.poll() is None:
            if time.monotonic() > deadline:
                raise AssertionError(f"LLDB did not exit: {self.unread[-2000:]}")
            self._read()
        return self.lldb.returncode

    def _read(self):
        with contextlib.suppress(OSError):  # Linux's way to say that the other end is closed
            if select.select([self.pty], [], [], 0.05)[0]:
                self.unread += os.read(self.pty, 65536)
