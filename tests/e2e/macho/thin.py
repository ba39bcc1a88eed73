"""Cores without clean pages, as `process save-core` writes by default, and their images' files.

In a file, each pointer is a link of a chain of fixups, as <mach-o/fixup-chains.h> lays them out.
"""

import hashlib
import struct
from pathlib import Path

from .core import Core
from .image import MH_DYLIB, Image, load_command
from .memory import PAGE, round_up, words

LC_DYLD_CHAINED_FIXUPS = 0x80000034
_CHAINED_IMPORT, _CHAINED_PTR_64_OFFSET, _CHAINED_PTR_START_NONE = 1, 6, 0xFFFF
_FLAT_LOOKUP = 0xFE
_HEADER = struct.Struct("<16xII8x")  # the number and the size of the load commands


class FileImage(Image):
    """An image that also has a file. Its class records are in `memory.records_segment`."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.uuid = hashlib.sha256(f"{self.memory.folder} {self.path}".encode()).digest()[:16]
        self._pages = {}
        self._links = {}

    def section(self, segment, name):
        return super().section(
            self.memory.records_segment if name == "__objc_const" else segment, name
        )

    def pages(self, segment):
        """The addresses of a linked segment's pages."""
        return self._pages.get(segment, range(0))

    def _segment(self, segment, end, protection, sections=()):
        start = self._segment_start(segment)
        self._pages[segment] = range(start, round_up(max(end, start + 1), PAGE), PAGE)
        return super()._segment(segment, end, protection, sections)

    def _chain_page(self, page, imports):
        """Turns the page's pointers into links. Returns the offset of the first."""
        exported = {
            address: name for image in self.memory.images for name, address in image.symbols.items()
        }
        first = None
        for address in reversed(range(page, page + PAGE, 8)):
            value = self.memory.word(address)
            if self.base <= value < self.end:
                link = value - self.base
            elif value in exported:
                link = 1 << 63 | imports.setdefault(exported[value], len(imports))
            else:
                continue
            self._links[address] = link | ((first - address) // 4 if first else 0) << 51
            first = address
        return first - page if first else _CHAINED_PTR_START_NONE

    def _chained_fixups(self):
        imports, offsets, records = {}, [], b""
        table_size = round_up(4 + 4 * len(self.segments), 8)
        for segment, start in sorted(self.segments.items(), key=lambda each: each[1]):
            if not segment.startswith("__DATA"):
                offsets.append(0)
                continue
            firsts = [self._chain_page(page, imports) for page in self.pages(segment)]
            size = round_up(22 + 2 * len(firsts), 8)
            fields = (size, PAGE, _CHAINED_PTR_64_OFFSET, start - self.base, 0, len(firsts))
            offsets.append(table_size + len(records))
            records += struct.pack(f"<IHHQIH{len(firsts)}H", *fields, *firsts).ljust(size, b"\0")
        table = struct.pack(f"<{1 + len(offsets)}I", len(offsets), *offsets)
        starts = table.ljust(table_size, b"\0") + records

        entries, names = b"", b"\0"
        for name in imports:
            entries += struct.pack("<I", _FLAT_LOOKUP | len(names) << 9)
            names += f"_{name}\0".encode()
        entries_offset = 32 + len(starts)
        places = (32, entries_offset, entries_offset + len(entries))
        header = struct.pack("<4x5I8x", *places, len(imports), _CHAINED_IMPORT)
        return header + starts + entries + names

    def link(self):
        """Adds the fixups to the end of __LINKEDIT's last page, which must have room."""
        super().link()
        fixups = self._chained_fixups()
        address = self.pages("__LINKEDIT").stop - round_up(len(fixups), 8)
        if address < self._segment_start("__LINKEDIT") + sum(map(len, self._symbol_table())):
            raise OverflowError(f"no room for the fixups of {self.path}")
        self.memory.write(address, fixups)
        place = struct.pack("<II", address - self.base, len(fixups))
        command = load_command(LC_DYLD_CHAINED_FIXUPS, place)
        count, size = _HEADER.unpack(self.memory.read(self.base, _HEADER.size))
        self.memory.write(self.base + _HEADER.size + size, command)
        self.memory.write(self.base + 16, struct.pack("<II", count + 1, size + len(command)))

    def write_file(self):
        """Writes the file into the core's folder, and makes that the image's path."""
        self.path = str(Path(self.memory.folder, Path(self.path).name))
        self.link()
        with open(self.path, "wb") as file:
            for segment in self.segments:
                for page in self.pages(segment):
                    file.seek(page - self.base)
                    file.write(self.memory.read(page, PAGE))
            for address, link in self._links.items():
                file.seek(address - self.base)
                file.write(words(link))


class ThinCore(Core):
    """A core of `FileImage`s, without the segments that `left_out` lists as (image, segment).

    folder: where the images' files go. It also sets their UUIDs, as LLDB remembers files by those.
    records_segment: where __objc_const is, which differs between linkers and the shared cache.
    """

    def __init__(self, folder, records_segment, arch="arm64"):
        self.folder = folder
        self.records_segment = records_segment
        self.left_out = []
        super().__init__(arch)

    def add_image(self, path, base=None, arch=None, capacity=0x10000, filetype=MH_DYLIB):
        base = super().add_image(path, base, arch, capacity, filetype).base
        arch = arch or self.arch
        self.images[-1] = FileImage(self, path, base, arch, self.platform, filetype, capacity)
        return self.images[-1]

    def ranges(self):
        missing = {page for image, segment in self.left_out for page in image.pages(segment)}
        return [run for run in super().ranges() if run[0] not in missing]
