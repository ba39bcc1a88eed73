"""Maps one slice of a framework into a core, as dyld and libobjc would before any message."""

import re
import struct
from collections import namedtuple

from . import fixups, swift
from .core import Core
from .image import CPUS, LC_SEGMENT_64, LC_SYMTAB, LC_UUID, N_EXT, N_SECT
from .memory import words
from .runtime import Runtime

LC_DYLD_INFO_ONLY, LC_DYLD_CHAINED_FIXUPS = 0x80000022, 0x80000034
SLIDE = 0x1_0A3C_4000
SWIFT_ROOT = "_TtCs12_SwiftObject"

_N_PEXT = 0x10
_FAT_MAGIC = b"\xca\xfe\xba\xbe"
_PROTOCOL_ALLOWS_VALUES = b"\x01"
_ROOT_CLASSES = {SWIFT_ROOT, "NSProxy"}
_SIMULATOR_LAYOUTS = {"arm64": "arm64e", "x86_64": "raw"}

Segment = namedtuple("Segment", "name address size offset file_size")


def _slice(data, arch):
    if data[:4] != _FAT_MAGIC:
        return data
    for index in range(int.from_bytes(data[4:8], "big")):
        cpu, offset, size = struct.unpack_from(">I4xII", data, 8 + 20 * index)
        if cpu == CPUS[arch][0]:
            return data[offset : offset + size]
    raise ValueError(f"no {arch} slice")


def _described_type(symbol):
    """(kind, "Module.Name") where the symbol is the descriptor of a top-level Swift type."""
    match = re.fullmatch(r"\$s(s?)(.*)(CMn|VMn|OMn|Mp)", symbol)
    if not match:
        return None
    parts, rest = ["Swift"] * len(match[1]), match[2]
    while length := re.match(r"[1-9]\d*", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    kind = {"C": "class", "V": "struct", "O": "enum", "M": "protocol"}[match[3][0]]
    return (kind, ".".join(parts)) if len(parts) == 2 and not rest else None


class Binary:
    """One architecture of a 64-bit Mach-O file."""

    def __init__(self, path, arch):
        self.data = _slice(path.read_bytes(), arch)
        self.segments = []
        self.commands = {}
        position = 32
        for _ in range(struct.unpack_from("<I", self.data, 16)[0]):
            kind, size = struct.unpack_from("<II", self.data, position)
            self.commands[kind] = body = self.data[position + 8 : position + size]
            if kind == LC_SEGMENT_64:
                name, *fields = struct.unpack_from("<16s4Q", body)
                self.segments.append(Segment(name.rstrip(b"\0").decode(), *fields))
                if self.segments[-1].name == "__TEXT":
                    self.header = self.segments[-1].address
                    start, length = struct.unpack_from("<QQ", body, 96)  # its first section
                    self.code = range(start, start + length)
            position += size

    def word(self, address):
        segment = next(s for s in self.segments if 0 <= address - s.address < s.file_size)
        return struct.unpack_from("<Q", self.data, segment.offset + address - segment.address)[0]

    def _symbols(self):
        """(name, kind, address)"""
        table, count, strings, _ = struct.unpack("<4I", self.commands[LC_SYMTAB])
        entries = struct.iter_unpack("<IB3xQ", self.data[table : table + 16 * count])
        for name, kind, address in entries:
            yield fixups.c_string(self.data, strings + name), kind, address

    def exports(self):
        """{symbol: address}"""
        return {name: address for name, kind, address in self._symbols() if kind == N_SECT | N_EXT}

    def functions(self):
        """{address: the symbols there}, for all of __text."""
        found = {}
        for name, kind, address in self._symbols():
            if kind & ~(N_EXT | _N_PEXT) == N_SECT and address in self.code:
                found.setdefault(address, []).append(name)
        return found

    def fixups(self):
        """Every `Fixup`, in the order in which dyld applies them."""
        if LC_DYLD_CHAINED_FIXUPS in self.commands:
            yield from fixups.chains(self, *self._tables(LC_DYLD_CHAINED_FIXUPS))
            return
        rebase, bind, weak_bind, lazy_bind, _ = self._tables(LC_DYLD_INFO_ONLY)
        yield from fixups.rebases(self, rebase)
        for table in (bind, lazy_bind, weak_bind):
            yield from fixups.binds(self, table)

    def _tables(self, command):
        extents = struct.iter_unpack("<II", self.commands[command])
        return [self.data[offset : offset + size] for offset, size in extents]


class Framework:
    """A simulator process, in `core`, that has loaded the framework at `SLIDE`.

    What the framework imports is forged in one stub library. Its own classes are unrealized. With
    `is_at_hand` LLDB finds the file too; without, it has only the core's copy.
    """

    def __init__(self, file, arch, is_at_hand=False):
        binary = Binary(file, arch)
        loaded = [segment for segment in binary.segments if segment.name != "__PAGEZERO"]
        self.core = Core(arch, "ios-simulator")
        self.objc = Runtime(self.core, layout=_SIMULATOR_LAYOUTS[arch])
        self.path = f"/Applications/App.app/Frameworks/{file.name}.framework/{file.name}"
        if is_at_hand:
            self.path = str(file)
        self.uuid = binary.commands[LC_UUID]
        self.segments = {segment.name: segment.address + SLIDE for segment in loaded}
        self.base = self.segments["__TEXT"]
        self.core.images.append(self)
        self._stubs = self.core.add_image("/usr/lib/libStubs.dylib", capacity=0x40000)
        self._exports = binary.exports()

        for _, address, size, offset, file_size in loaded:
            self.core.map(address + SLIDE, size)
            self.core.write(address + SLIDE, binary.data[offset : offset + file_size])
        for address, symbol, addend in binary.fixups():
            target = self._resolve(symbol) if symbol else SLIDE
            self.core.write(address + SLIDE, words(target + addend))

    def link(self):
        """The file brought its own header and __LINKEDIT."""

    def _resolve(self, symbol):
        if symbol in self._exports:
            return self._exports[symbol] + SLIDE
        name = symbol.removeprefix("_")
        if name in self.objc.image.symbols:
            return self.objc.image.symbols[name]
        if name not in self._stubs.symbols:
            kind, _, class_name = name.partition("_$_")
            if kind in ("OBJC_CLASS", "OBJC_METACLASS"):
                superclass = None if class_name in _ROOT_CLASSES else self.objc.NSObject
                is_swift = class_name == SWIFT_ROOT
                self.objc.add_class(class_name, superclass, swift=is_swift, image=self._stubs)
            elif described := _described_type(name):
                self._stubs.symbol(name, self._forge_descriptor(*described))
            else:
                self._stubs.variable(name, 64)
        return self._stubs.symbols[name]

    def _forge_descriptor(self, kind, name):
        """It has a name, and no fields or size: the plugin must know those by itself."""
        address = swift.descriptor(self._stubs, kind, name)
        # The standard library's protocols that these frameworks import are not only for classes.
        if kind == "protocol" and name.startswith("Swift."):
            self.core.write(address + 2, _PROTOCOL_ALLOWS_VALUES)
        return address
