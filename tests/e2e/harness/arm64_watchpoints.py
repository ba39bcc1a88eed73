"""A debug server for arm64_machine.py: a proxy between LLDB and qemu-user's own server."""

import contextlib
import re
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from . import programs
from .arm64_machine import PC, Exited, Machine
from .config import config
from .session import Program
from .terminal import PATIENCE, Terminal

PACKET = re.compile(rb"\x03|\$([^#]*)#..", re.DOTALL)
INTERRUPT = b"\x03"
CPSR = 33
QEMU_READ_SIZE = 2048
OWN_ANSWERS = {
    "QStartNoAckMode": "",
    "QThreadSuffixSupported": "OK",
    "QListThreadsInStopReply": "OK",
    "qsThreadInfo": "l",
    "vCont?": "vCont;c;C;s;S",
    "qWatchpointSupportInfo:": "num:4;",
    "qHostInfo": f"triple:{b'aarch64-unknown-linux-gnu'.hex()};ptrsize:8;endian:little;"
    "watchpoint_exceptions_received:before;",
}


class Connection:
    """One end of GDB's remote protocol."""

    def __init__(self, stream):
        self.stream = stream
        self.unread = b""

    def send(self, payload):
        data = payload.encode("latin-1")
        self.stream.sendall(b"$%b#%02x" % (data, sum(data) % 256))

    def receive(self):
        while not (match := PACKET.search(self.unread)):
            received = self.stream.recv(65536)
            if not received:
                raise ConnectionError("closed")
            self.unread += received
        self.unread = self.unread[match.end() :]
        if match[0] == INTERRUPT:
            return self.receive()  # it has come after the stop
        self.stream.sendall(b"+")
        return match[1].decode("latin-1")

    def take_interrupt(self):
        """Whether an interrupt has come, without waiting for one."""
        with contextlib.suppress(BlockingIOError):
            self.unread += self.stream.recv(65536, socket.MSG_DONTWAIT)
        has_come = INTERRUPT in self.unread
        self.unread = self.unread.replace(INTERRUPT, b"")
        return has_come


class WatchpointProxy:
    """Serves one LLDB at `path`. Call `machine.learn_images` before it watches.

    `requests` lists all that LLDB has sent. `on_request(request)` runs before each is answered.
    """

    def __init__(self, path, qemu_path):
        self.requests = []
        self.on_request = lambda request: None
        self.free_debug_registers = 6  # for breakpoints, as on Apple's processors
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen()
        self.qemu = Connection(socket.socket(socket.AF_UNIX))
        deadline = time.monotonic() + PATIENCE
        while self.qemu.stream.connect_ex(str(qemu_path)) and time.monotonic() < deadline:
            time.sleep(0.01)  # for qemu to listen
        self.machine = Machine(self._ask_qemu)
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        self.qemu.stream.close()

    def _serve(self):
        # qemu's end stays open, or it would run on into a breakpoint and dump core.
        with self.listener, self.listener.accept()[0] as stream:
            self.lldb = Connection(stream)
            with contextlib.suppress(ConnectionError):
                while self.requests[-1:] != ["D"]:
                    request = self.lldb.receive()
                    self.requests.append(request)
                    self.on_request(request)
                    self.lldb.send(self._answer(request))

    def _ask_qemu(self, request):
        self.qemu.send(request)
        return self.qemu.receive()

    def _answer(self, request):
        if request in OWN_ANSWERS:
            return OWN_ANSWERS[request]
        if request.startswith("qSupported"):
            return "PacketSize=20000;qXfer:features:read+;qXfer:auxv:read+"
        if match := re.fullmatch(r"m(\w+),(\w+)", request):
            return self._read_memory(int(match[1], 16), int(match[2], 16))
        if request == "qfThreadInfo":
            return "m" + self._thread_list()
        if request == "?":
            return self._stop_reply(self.machine.stopped()[0])
        if match := re.fullmatch(r"qThreadStopInfo(\w+)", request):
            return self._stop_reply(int(match[1], 16))
        if match := re.fullmatch(r"p(\w+);thread:(\w+);", request):
            return self._register(int(match[2], 16), int(match[1], 16))
        if match := re.fullmatch(r"([Zz])([012]),(\w+),(\w+)", request):
            return self._set(match[1] == "Z", match[2], int(match[3], 16), int(match[4], 16))
        if request == "c" or request.startswith("vCont;"):
            return self._resume(request.removeprefix("vCont;"))
        if request.startswith("H"):
            return "OK"
        if request == "D":
            return "OK"  # the machine stays as LLDB has left it, for a test to look at
        return self._ask_qemu(request)

    def _read_memory(self, start, size):
        """As much at once as debugserver reads, which is more than qemu does."""
        data = ""
        for address in range(start, start + size, QEMU_READ_SIZE):
            part = self._ask_qemu(f"m{address:x},{min(QEMU_READ_SIZE, start + size - address):x}")
            if part.startswith("E"):
                return data or part
            data += part
        return data

    def _thread_list(self):
        return ",".join(f"{number:x}" for number in self.machine.threads)

    def _register(self, thread, index):
        if index > CPSR:
            return self._ask_qemu(f"p{index:x}")
        value = self.machine.threads[thread].registers[index]
        return value.to_bytes(4 if index == CPSR else 8, "little").hex()

    def _stop_reply(self, number):
        """With the integer registers, as debugserver's has them."""
        threads = self.machine.threads
        reason = threads[number].reason or "00"
        pcs = ",".join(f"{thread.registers[PC]:x}" for thread in threads.values())
        reply = f"T{reason[:2]}thread:{number:x};threads:{self._thread_list()};thread-pcs:{pcs};"
        for index in range(CPSR + 1):
            reply += f"{index:02x}:{self._register(number, index)};"
        return reply + reason[2:]

    def _set(self, is_on, kind, address, size):
        if kind == "1" and is_on and not self.free_debug_registers:
            return "E09"
        if kind == "1":
            self.free_debug_registers += -1 if is_on else 1
        points = self.machine.watchpoints if kind == "2" else self.machine.breakpoints
        change = points.add if is_on else points.discard
        change((address, size) if kind == "2" else address)
        return "OK"

    def _resume(self, words):
        actions = {}
        for word in words.split(";"):
            action, _, thread = word.partition(":")
            actions[int(thread, 16) if thread else None] = action[0].lower()
        try:
            self.machine.resume(actions, self.lldb.take_interrupt)
        except Exited as end:
            return end.args[0]
        return self._stop_reply(self.machine.stopped()[0])


class WatchedProgram(Program):
    """A Program under qemu that has watchpoints, through `proxy`."""

    proxy = None

    def launch(self, checkpoint=None):
        super().launch(checkpoint)
        self.proxy.machine.learn_images(self.debugger.command("image list -o -f"))

    def _connect_to_server(self, socket):
        path = self.folder / "proxy"
        path.unlink(missing_ok=True)
        self.proxy = WatchpointProxy(path, socket)
        super()._connect_to_server(path)

    def _kill(self):
        super()._kill()
        if self.proxy:
            self.proxy.close()


def watched_terminal(test, program, *arguments):
    """The same in an LLDB of its own, until the test ends. Returns the Terminal and the proxy."""
    folder, executable = Path(tempfile.mkdtemp(dir=config().scratch)), programs.build(program)
    command = [*programs.emulator(), "-g", folder / "qemu", executable, *arguments]
    qemu = test.enterContext(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    test.addCleanup(qemu.kill)
    proxy = WatchpointProxy(folder / "proxy", folder / "qemu")
    test.addCleanup(proxy.close)
    test.addCleanup(qemu.kill)  # before that
    terminal = Terminal(
        f'file "{executable}"',
        f"settings set target.exec-search-paths {programs.SYSROOT}/lib",
        "b checkpoint_reached",
        f"process connect -p gdb-remote unix-connect://{folder}/proxy",
    )
    test.addCleanup(terminal.close)
    terminal.until("stop reason")
    terminal.until("stop reason = breakpoint", "continue")
    terminal.type("image list -o -f\n")
    proxy.machine.learn_images(terminal.until("lldb version", "version"))
    return terminal, proxy
