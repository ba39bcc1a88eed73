"""Gives qemu-user a watchpoint that fires before the store, as arm64 hardware's does.

A proxy between LLDB and qemu's debug server puts a breakpoint on each instruction that stores the
count, and reports a stop there as a hit. So the program must retain no other object meanwhile.
"""

import contextlib
import re
import socket
import threading

PACKET = re.compile(rb"\x03|\$([^#]*)#..", re.DOTALL)
INTERRUPT = b"\x03"
OWN_ANSWERS = {
    b"QStartNoAckMode": b"",
    b"qWatchpointSupportInfo:": b"num:4;",
    b"qHostInfo": b"triple:%b;ptrsize:8;endian:little;watchpoint_exceptions_received:before;"
    % b"aarch64-unknown-linux-gnu".hex().encode(),
}


class Connection:
    """One end of GDB's remote protocol."""

    def __init__(self, stream):
        self.stream = stream
        self.unread = b""

    def send(self, payload):
        self.stream.sendall(b"$%b#%02x" % (payload, sum(payload) % 256))

    def receive(self):
        while not (match := PACKET.search(self.unread)):
            received = self.stream.recv(65536)
            if not received:
                raise ConnectionError("closed")
            self.unread += received
        self.unread = self.unread[match.end() :]
        if match[0] == INTERRUPT:
            return INTERRUPT
        self.stream.sendall(b"+")
        return match[1]

    def take_interrupt(self):
        """Whether an interrupt has come, without waiting for one."""
        with contextlib.suppress(BlockingIOError):
            self.unread += self.stream.recv(65536, socket.MSG_DONTWAIT)
        has_come = INTERRUPT in self.unread
        self.unread = self.unread.replace(INTERRUPT, b"")
        return has_come


class WatchpointProxy:
    """Serves one LLDB at `path`. Set `stores` to the instructions' addresses before it watches."""

    def __init__(self, path, qemu_path):
        self.stores = []
        self.watched = None
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen()
        self.qemu = Connection(socket.socket(socket.AF_UNIX))
        self.qemu.stream.connect(str(qemu_path))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with self.listener, self.qemu.stream, self.listener.accept()[0] as stream:
            lldb = Connection(stream)
            with contextlib.suppress(ConnectionError):
                while True:
                    request = lldb.receive()
                    if request != INTERRUPT:
                        lldb.send(self._answer(request, lldb))

    def _ask_qemu(self, request):
        self.qemu.send(request)
        return self.qemu.receive()

    def _answer(self, request, lldb):
        if request in OWN_ANSWERS:
            return OWN_ANSWERS[request]
        if request.startswith((b"Z2,", b"z2,")):
            self.watched = request.split(b",")[1] if request.startswith(b"Z") else None
            for address in self.stores:
                self._ask_qemu(b"%b0,%x,4" % (request[:1], address))
            return b"OK"
        answer = self._ask_qemu(request)
        is_continue = request == b"c" or request.startswith(b"vCont;c")
        if not (is_continue and self.watched and answer.startswith(b"T05")):
            return answer
        pc = int.from_bytes(bytes.fromhex(self._ask_qemu(b"p20").decode()), "little")
        if pc not in self.stores:
            return answer
        # qemu-user reads no interrupt while the program runs, so the next hit stands in for it.
        if lldb.take_interrupt():
            return b"T02" + answer[3:]
        return answer + b"watch:%b;" % self.watched
