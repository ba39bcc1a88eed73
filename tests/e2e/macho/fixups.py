"""Reads the pointers that dyld would set in a 64-bit image.

The formats are those of <mach-o/loader.h> (opcodes) and <mach-o/fixup-chains.h> (chains). Addresses
are the file's own, before any slide.
"""

import struct
from collections import namedtuple

# The word at `address` becomes the symbol's address, or the slide if it is None, plus `addend`.
Fixup = namedtuple("Fixup", "address symbol addend")

_WORD_MASK = 2**64 - 1
_CHAINED_IMPORT, _CHAINED_PTR_64, _CHAINED_PTR_64_OFFSET, _CHAINED_PTR_START_NONE = 1, 2, 6, 0xFFFF


def c_string(data, offset):
    return data[offset : data.index(b"\0", offset)].decode()


class _Opcodes:
    """Iterates over (opcode, immediate), while the caller takes each one's operands."""

    def __init__(self, data):
        self.data = data
        self.position = 0

    def __iter__(self):
        while self.position < len(self.data):
            yield divmod(self._byte(), 16)

    def _byte(self):
        self.position += 1
        return self.data[self.position - 1]

    def number(self, signed=False):
        value = shift = 0
        while True:
            byte = self._byte()
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value - (1 << shift) if signed and byte & 0x40 else value

    def string(self):
        text = c_string(self.data, self.position)
        self.position += len(text.encode()) + 1
        return text


def rebases(binary, data):
    opcodes, address = _Opcodes(data), 0
    for opcode, immediate in opcodes:
        count = skip = 0
        if opcode == 2:  # SET_SEGMENT_AND_OFFSET_ULEB
            address = binary.segments[immediate].address + opcodes.number()
        elif opcode == 3:  # ADD_ADDR_ULEB
            address += opcodes.number()
        elif opcode == 4:  # ADD_ADDR_IMM_SCALED
            address += 8 * immediate
        elif opcode == 5:  # DO_REBASE_IMM_TIMES
            count = immediate
        elif opcode == 6:  # DO_REBASE_ULEB_TIMES
            count = opcodes.number()
        elif opcode == 7:  # DO_REBASE_ADD_ADDR_ULEB
            count, skip = 1, opcodes.number()
        elif opcode == 8:  # DO_REBASE_ULEB_TIMES_SKIPPING_ULEB
            count, skip = opcodes.number(), opcodes.number()
        elif opcode not in (0, 1):  # DONE, SET_TYPE_IMM
            raise ValueError(f"unknown rebase opcode {opcode}")
        for _ in range(count):
            yield Fixup(address, None, binary.word(address))
            address += 8 + skip


def binds(binary, data):
    opcodes, address, symbol, addend = _Opcodes(data), 0, None, 0
    for opcode, immediate in opcodes:
        count = skip = 0
        if opcode == 2:  # SET_DYLIB_ORDINAL_ULEB
            opcodes.number()
        elif opcode == 4:  # SET_SYMBOL_TRAILING_FLAGS_IMM
            symbol = opcodes.string()
        elif opcode == 6:  # SET_ADDEND_SLEB
            addend = opcodes.number(signed=True)
        elif opcode == 7:  # SET_SEGMENT_AND_OFFSET_ULEB
            address = binary.segments[immediate].address + opcodes.number()
        elif opcode == 8:  # ADD_ADDR_ULEB, which steps back by wrapping
            address = (address + opcodes.number()) & _WORD_MASK
        elif opcode == 9:  # DO_BIND
            count = 1
        elif opcode == 10:  # DO_BIND_ADD_ADDR_ULEB
            count, skip = 1, opcodes.number()
        elif opcode == 11:  # DO_BIND_ADD_ADDR_IMM_SCALED
            count, skip = 1, 8 * immediate
        elif opcode == 12:  # DO_BIND_ULEB_TIMES_SKIPPING_ULEB
            count, skip = opcodes.number(), opcodes.number()
        elif opcode not in (0, 1, 3, 5):  # DONE, two more ways to name a library, SET_TYPE_IMM
            raise ValueError(f"unknown bind opcode {opcode}")
        for _ in range(count):
            yield Fixup(address, symbol, addend)
            address = (address + 8 + skip) & _WORD_MASK


def _chain(binary, address, base, imports):
    while True:
        word = binary.word(address)
        if word >> 63:
            yield Fixup(address, imports[word & 0xFFFFFF], word >> 24 & 0xFF)
        else:
            yield Fixup(address, None, base + (word & 0xFFFFFFFFF) | (word >> 36 & 0xFF) << 56)
        step = word >> 51 & 0xFFF
        if not step:
            return
        address += 4 * step


def chains(binary, data):
    starts, table, names, count, import_format = struct.unpack_from("<4x5I", data)
    if import_format != _CHAINED_IMPORT:
        raise ValueError(f"unsupported chained import format {import_format}")
    entries = struct.unpack_from(f"<{count}I", data, table)
    imports = [c_string(data, names + (entry >> 9)) for entry in entries]
    header = binary.header
    (segment_count,) = struct.unpack_from("<I", data, starts)
    for offset in filter(None, struct.unpack_from(f"<{segment_count}I", data, starts + 4)):
        page_size, form, segment, pages = struct.unpack_from("<4xHHQ4xH", data, starts + offset)
        if form not in (_CHAINED_PTR_64, _CHAINED_PTR_64_OFFSET):
            raise ValueError(f"unsupported chained pointer format {form}")
        base = header if form == _CHAINED_PTR_64_OFFSET else 0
        for page, first in enumerate(struct.unpack_from(f"<{pages}H", data, starts + offset + 22)):
            if first != _CHAINED_PTR_START_NONE:
                yield from _chain(
                    binary, header + segment + page * page_size + first, base, imports
                )
