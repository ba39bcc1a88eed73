"""Serves a `Core` to LLDB as a stopped Darwin process, in the packets of Apple's debugserver."""

import json
import re
import socket
import struct
import threading
import uuid

from .image import CPUS, LC_SEGMENT_64

FIRST_THREAD_ID = 0x5001
REGISTERS = [f"x{number}" for number in range(29)] + ["fp", "lr", "sp", "pc"]


def escaped(value):
    return re.sub(r"[#$}*]", lambda found: "}" + chr(ord(found[0]) ^ 0x20), json.dumps(value))


class DebugServer:
    """An arm64 process. `threads` has each one's stack pointer, and its pthread_t or None."""

    def __init__(self, core, threads, path):
        self.core = core
        self.threads = dict(enumerate(threads, FIRST_THREAD_ID))
        for image in core.images:
            image.link()
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(path))
        listener.listen()
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()

    def _serve(self, listener):
        with listener, listener.accept()[0] as client:
            pending = b""
            while data := client.recv(1 << 16):
                *packets, pending = (pending + data).split(b"#")
                for packet in packets:
                    text = packet.partition(b"$")[2].decode("latin-1").replace("}]", "}")
                    reply = self._answer(text).encode("latin-1")
                    client.sendall(b"+$%s#%02x" % (reply, sum(reply) % 256))

    def _answer(self, packet):
        simulator = self.core.platform == "ios-simulator"
        cpu, subtype = CPUS[self.core.arch]
        common = "vendor:apple;endian:little;ptrsize:8;"
        system = "iossimulator" if simulator else "macosx"
        process = f"cputype:{cpu:x};cpusubtype:{subtype:x};"
        ids = ",".join(f"{thread:x}" for thread in self.threads)
        fixed = {
            "QStartNoAckMode": "OK",
            "QThreadSuffixSupported": "OK",
            "jThreadExtendedInfo:": "OK",
            "jGetLoadedDynamicLibrariesInfos:": "OK",
            "qHostInfo": f"cputype:{cpu};cpusubtype:{subtype};ostype:macosx;{common}os_version:15;",
            "qProcessInfo": f"pid:77;{process}ostype:{system};{common}",
            "qfThreadInfo": f"m{ids}",
            "qsThreadInfo": "l",
            "?": f"T05thread:{FIRST_THREAD_ID:x};threads:{ids};",
            "k": "X09",
        }
        if packet in fixed:
            return fixed[packet]
        for pattern, answer in (
            (r"qSupported.*", lambda: "PacketSize=20000"),
            (r"qRegisterInfo(\w+)", self._describe_register),
            (r"qThreadStopInfo(\w+)", lambda thread: f"T00thread:{thread};"),
            (r"p(\w+);thread:(\w+);", self._read_register),
            (r"m(\w+),(\w+)", self._read_memory),
            (r"jThreadExtendedInfo:(.+)", self._describe_thread),
            (r"jGetLoadedDynamicLibrariesInfos:.+", self._describe_images),
        ):
            if found := re.fullmatch(pattern, packet):
                return answer(*found.groups())
        return ""

    def _describe_register(self, number):
        index = int(number, 16)
        if index >= len(REGISTERS):
            return "E45"
        name = REGISTERS[index]
        generic = f"generic:{name};" if name in ("fp", "sp", "pc") else ""
        return (
            f"name:{name};bitsize:64;offset:{8 * index};encoding:uint;format:hex;set:All;{generic}"
        )

    def _read_register(self, number, thread):
        stack_pointer, _ = self.threads[int(thread, 16)]
        values = {"sp": stack_pointer, "pc": self.core.app.symbols["main"] + 16}
        return struct.pack("<Q", values.get(REGISTERS[int(number, 16)], 0)).hex()

    def _read_memory(self, address, size):
        address, size = int(address, 16), int(size, 16)
        for start, length in self.core.ranges():
            if start <= address < start + length:
                return self.core.read(address, min(size, start + length - address)).hex()
        return "E08"

    def _describe_thread(self, question):
        _, pthread = self.threads[json.loads(question)["thread"]]
        return escaped({"pthread_t": pthread} if pthread else {})

    def _describe_images(self):
        return escaped({"images": [self._describe_image(image) for image in self.core.images]})

    def _describe_image(self, image):
        *header, count = struct.unpack("<5I", self.core.read(image.base, 20))
        segments, at = [], image.base + 32
        for _ in range(count):
            if self.core.word(at, 4) == LC_SEGMENT_64:
                name, *fields = struct.unpack("<16s4QI", self.core.read(at + 8, 52))
                keys = ("vmaddr", "vmsize", "fileoff", "filesize", "maxprot")
                segments.append({"name": name.rstrip(b"\0").decode(), **dict(zip(keys, fields))})
            at += self.core.word(at + 4, 4)
        return {
            "load_address": image.base,
            "mod_date": 0,
            "pathname": image.path,
            "uuid": str(uuid.UUID(bytes=image.uuid)).upper(),
            "mach_header": dict(zip(("magic", "cputype", "cpusubtype", "filetype"), header)),
            "segments": segments,
        }
