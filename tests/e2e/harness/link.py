"""A slow link between LLDB and lldb-server, like the cable to a phone, that counts its traffic."""

import contextlib
import dataclasses
import selectors
import socket
import subprocess
import threading
import time
from pathlib import Path

import lldb

from .session import Program

# In seconds. The plugin takes any quicker answer for a local process's, and reads ahead less.
LEAST_DELAY = 0.0003


@dataclasses.dataclass
class Traffic:
    """What crossed a link. LLDB waits for the reply to each packet, so a packet is a round trip."""

    packets: list = dataclasses.field(default_factory=list)  # LLDB's, without their framing
    bytes: int = 0  # in both directions

    @property
    def round_trips(self):
        return len(self.packets)


class Link:
    """Relays between two connected sockets in a thread, until either closes.

    Each of LLDB's packets is held for `delay` seconds.
    """

    def __init__(self):
        self.delay = 0
        self._traffic = None
        self._on_packet = None
        self._unfinished = b""

    @contextlib.contextmanager
    def recording(self, on_packet=None):
        """Yields the Traffic meanwhile. `on_packet(number)` runs before a packet is passed on."""
        self._traffic, self._on_packet = Traffic(), on_packet
        try:
            yield self._traffic
        finally:
            self._traffic = self._on_packet = None

    def start(self, listener, server):
        """Accepts LLDB on `listener`, and takes over both sockets."""
        threading.Thread(target=self._relay, args=(listener, server), daemon=True).start()

    def _relay(self, listener, server):
        with listener:
            client, _ = listener.accept()
        with client, server, selectors.DefaultSelector() as selector:
            selector.register(client, selectors.EVENT_READ, server)
            selector.register(server, selectors.EVENT_READ, client)
            with contextlib.suppress(ConnectionError):
                while True:
                    for key, _ in selector.select():
                        data = key.fileobj.recv(1 << 18)
                        if not data:
                            return
                        if self._traffic:
                            self._traffic.bytes += len(data)
                        if key.fileobj is client:
                            self._hold_packets(data)
                        key.data.sendall(data)

    def _hold_packets(self, data):
        """A packet is `$payload#xx`. The protocol escapes any # in the payload."""
        *finished, self._unfinished = (self._unfinished + data).split(b"#")
        for packet in finished:
            if self._traffic:
                self._traffic.packets.append(packet.partition(b"$")[2].decode("latin-1"))
                if self._on_packet:
                    self._on_packet(self._traffic.round_trips)
            if self.delay:
                time.sleep(self.delay)


class RemoteProgram(Program):
    """A Program at the far end of a slow `link`. Each launch is a new process and connection."""

    server = None

    def launch(self, checkpoint=None):
        self.link = Link()
        self._kill()
        self.debugger.sb.SetSelectedTarget(self.live_target)
        self._connect()
        self.output.write_text("")
        info, error = self.live_target.GetLaunchInfo(), lldb.SBError()
        info.SetArguments(self.arguments, False)
        info.AddOpenFileAction(1, str(self.output), False, True)
        info.AddOpenFileAction(2, str(self.errors), False, True)
        self.live_target.Launch(info, error)
        if error.Fail():
            raise RuntimeError(f"cannot launch {self.executable}: {error}")
        self._arrive(checkpoint)
        self.link.delay = LEAST_DELAY

    def run_to(self, checkpoint=None):
        """Runs on without the link's delay, which nobody measures here."""
        delay, self.link.delay = self.link.delay, 0
        super().run_to(checkpoint)
        self.link.delay = delay

    def interrupt(self, line, at_packet):
        """Types a command at the prompt, and presses Ctrl-C while that packet is on its way.

        Returns all that LLDB printed, the Traffic, and the seconds from Ctrl-C to the prompt (None
        if the command sent fewer packets).
        """
        debugger, pressed = self.debugger.sb, []

        def press(number):
            if number == at_packet:
                pressed.append(time.perf_counter())
                debugger.DispatchInputInterrupt()  # as lldb's handler of SIGINT does

        typed, printed = self.folder / "typed", self.folder / "printed"
        typed.write_text(line + "\n")
        printed.write_text("")
        for set_file, path, mode in (
            (debugger.SetInputFile, typed, "r"),
            (debugger.SetOutputFile, printed, "a"),
            (debugger.SetErrorFile, printed, "a"),
        ):
            set_file(lldb.SBFile.Create(open(path, mode)))
        options = lldb.SBCommandInterpreterRunOptions()
        options.SetEchoCommands(False)
        with self.link.recording(press) as traffic:
            debugger.RunCommandInterpreter(False, False, options, 0, False, False)
        seconds = time.perf_counter() - pressed[0] if pressed else None
        debugger.GetOutputFile().Flush()
        debugger.GetErrorFile().Flush()
        return printed.read_text(), traffic, seconds

    def _arrive(self, checkpoint):
        super()._arrive(checkpoint)
        self.debugger.command("process status")  # LLDB shows each stop before a user can type

    def _connect(self):
        # This code runs inside the LLDB under test, whose own server is beside it.
        server = Path("/proc/self/exe").resolve().with_name("lldb-server")
        near, far = socket.socketpair()
        with far:
            command = [server, "gdbserver", "--fd", str(far.fileno())]
            self.server = subprocess.Popen(
                command,
                pass_fds=[far.fileno()],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
            )
        path = self.folder / "link"
        path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(path))
        listener.listen()
        self.link.start(listener, near)
        # `process connect` would wait for a stop, and this server has no process yet.
        events, error = self.debugger.sb.GetListener(), lldb.SBError()
        url = f"unix-connect://{path}"
        process = self.live_target.ConnectRemote(events, url, "gdb-remote", error)
        if error.Fail():
            raise RuntimeError(f"cannot connect to {server}: {error}")
        while process.GetState() != lldb.eStateConnected:  # it changes when its event is taken
            if not events.WaitForEvent(60, lldb.SBEvent()):
                raise RuntimeError(f"no connection to {server}")

    def _kill(self):
        self.link.delay = 0
        super()._kill()
        if self.server:
            self.server.kill()
            self.server.wait()
            self.server = None
