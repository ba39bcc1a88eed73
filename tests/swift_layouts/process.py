"""Runs a test program until it has made its values, and asks the model about them."""

import json
import os
import struct
import subprocess
from pathlib import Path

_PT_LOAD, _PF_W, _SHF_ALLOC = 1, 2, 2
_SHT_SYMTAB, _SHT_DYNSYM = 2, 11


def _entries(path, base):
    """(kind, address, size, name) for the segments, sections and symbols of an ELF file."""
    data = path.read_bytes()
    segments, sections, segment_count, section_count, names = struct.unpack_from(
        "<32xQQ8xH2xHH", data
    )
    yield "image", base, 0, path.name
    for index in range(segment_count):
        kind, flags, address, size = struct.unpack_from("<II8xQ16xQ", data, segments + 56 * index)
        if kind == _PT_LOAD:
            yield "segment", base + address, size, "w" if flags & _PF_W else "r"
    headers = [
        struct.unpack_from("<IIQQQQI", data, sections + 64 * i) for i in range(section_count)
    ]

    def text(table, offset):
        start = headers[table][4] + offset
        return data[start : data.index(b"\0", start)].decode()

    for name, kind, flags, address, offset, size, link in headers:
        if flags & _SHF_ALLOC:
            yield "section", base + address, size, text(names, name).replace(" ", "")
        if kind in (_SHT_SYMTAB, _SHT_DYNSYM):
            for name, section, value in struct.iter_unpack(
                "<I2xHQ8x", data[offset : offset + size]
            ):
                if section and text(link, name).startswith("$s"):
                    yield "symbol", base + value, 0, text(link, name)


class Process:
    """The program prints lines of a word and numbers, closes its output, and waits for input."""

    def __init__(self, executable, triple):
        self.triple = triple
        self.child = subprocess.Popen(
            [executable], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.facts = {}
        for word, *numbers in map(str.split, self.child.stdout):
            self.facts.setdefault(word, []).append([int(number) for number in numbers])
        self.memory = os.open(f"/proc/{self.child.pid}/mem", os.O_RDONLY)
        self.images = {}
        for line in Path(f"/proc/{self.child.pid}/maps").read_text().splitlines():
            path = Path(line.split(maxsplit=5)[-1])
            if path == executable.resolve() or path.name.startswith("libswift"):
                if path not in self.images:
                    self.images[path] = list(_entries(path, int(line.partition("-")[0], 16)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.memory)
        self.child.communicate()

    def word(self, address):
        return int.from_bytes(os.pread(self.memory, 8, address), "little")

    def describe(self, questions, hidden=()):
        """The answers of describe.c, which sees no image or section named with a hidden word."""
        lines = [f"{self.triple} {self.memory}"]
        images = [e for path, e in self.images.items() if not any(w in path.name for w in hidden)]
        for image, entries in enumerate(images):
            for kind, address, size, name in entries:
                if kind != "section" or not any(word in name for word in hidden):
                    lines.append(f"{kind} {image} {address} {size} {name}")
        lines += ["end", *(" ".join(map(str, question)) for question in questions)]
        output = subprocess.check_output(
            [os.environ["ISA_DESCRIBE"]], input="\n".join(lines), text=True, pass_fds=[self.memory]
        )
        return [json.loads(line) for line in output.splitlines()]
