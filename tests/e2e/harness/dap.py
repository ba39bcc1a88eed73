"""An editor's side of the Debug Adapter Protocol."""

import json
import subprocess
from pathlib import Path

import lldb


def beside_lldb(*names):
    """The first of these programs that came with the LLDB under test."""
    folder = Path(lldb.SBHostOS.GetProgramFileSpec().GetDirectory())
    return next(folder / name for name in names if (folder / name).exists())


def find_adapter():
    return beside_lldb("lldb-dap", "lldb-vscode")


class Editor:
    """Starts a debug adapter, and talks to it over its standard input and output."""

    def __init__(self, adapter, environment):
        self.adapter = subprocess.Popen(
            [adapter], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.sent = 0
        self.unclaimed = []

    def close(self):
        with self.adapter:
            self.adapter.kill()

    def send(self, command, **arguments):
        """Sends a request and returns its number."""
        self.sent += 1
        request = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(request).encode()
        self.adapter.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.adapter.stdin.flush()
        return self.sent

    def request(self, command, **arguments):
        """The body of the response to a request, which must succeed."""
        response = self.wait_for(request_seq=self.send(command, **arguments))
        if not response["success"]:
            raise AssertionError(f"{command} failed: {response}")
        return response.get("body")

    def wait_for(self, **fields):
        """The first message, not yet claimed, that has these fields."""
        while True:
            for message in self.unclaimed:
                if fields.items() <= message.items():
                    self.unclaimed.remove(message)
                    return message
            self.unclaimed.append(self._receive())

    def _receive(self):
        header = self.adapter.stdout.readline()
        if not header.startswith(b"Content-Length: "):
            raise AssertionError(f"{header} is not the protocol; before it: {self.unclaimed}")
        self.adapter.stdout.readline()
        return json.loads(self.adapter.stdout.read(int(header.split()[1])))
