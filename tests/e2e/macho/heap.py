"""Blocks, autorelease pools and libmalloc's regions, for the tests of the heap scan."""

import struct

from .memory import round_up, words

_ON_HEAP, _HAS_HELPERS, _HAS_SIGNATURE, _HAS_LAYOUT = 1 << 24, 1 << 25, 1 << 30, 1 << 31


class Blocks:
    """Heap blocks that capture objects strongly, as libclosure's Block_private.h lays them out."""

    def __init__(self, objc):
        self.objc, self.core = objc, objc.core
        self.cls = objc.add_class("__NSMallocBlock__", flags=0, image=objc.image)

    def add(self, code, *captures, count=1):
        """`code` names the block's function. A count of 0 is a block that has been freed."""
        app = self.core.app
        invoke = app.symbols.get(code) or app.function(code, exported=False)
        fields = words(0, 32 + 8 * len(captures), invoke, invoke, 0, len(captures) << 8)
        descriptor = app.section("__DATA_CONST", "__const").add(fields)
        flags = _ON_HEAP | _HAS_HELPERS | _HAS_SIGNATURE | _HAS_LAYOUT | (2 * count or 1)
        isa, invoke = self.objc.sign(self.cls.address), self.objc.sign(invoke)
        return self.core.heap.add(words(isa, flags, invoke, descriptor, *captures))


def add_pool_page(core, entries, pthread=0):
    """A thread's first page. `entries` has (object, number of releases)."""
    page = core.heap.add(4096, alignment=4096)
    slots = words(0, *(address | releases - 1 << 48 for address, releases in entries))
    header = b"\xa1\xa1\xa1\xa1AUTORELEASE!" + words(page + 56 + len(slots), pthread, 0, 0, 0)
    return core.write(page, header + slots)


class Region:
    """A tiny or a small region, as libmalloc's magazine_zone.h lays it out."""

    def __init__(self, core, address, tiny):
        self.core, self.address, self.tiny = core, address, tiny
        size, self.quantum, self.quanta = (1 << 20, 16, 64504) if tiny else (1 << 23, 512, 16319)
        self.first = address + size - self.quanta * self.quantum
        self.next = self.used = 0
        core.map(address, size)

    def _set_bit(self, quantum, half):
        place = self.address + 40 + quantum // 32 * 8 + 4 * half
        self.core.write(place, struct.pack("<I", self.core.word(place, 4) | 1 << quantum % 32))

    def mark_end(self):
        """A tiny region's records count as sound only with a start after its last quantum."""
        self._set_bit(self.quanta, 0)

    def add(self, size, free=False):
        """Returns the address of a new block, which the caller fills."""
        start, length = self.next, round_up(size, self.quantum) // self.quantum
        self.next += length
        if self.tiny:
            self._set_bit(start, 0)
            self._set_bit(self.next, 0)
            if not free:
                self._set_bit(start, 1)
        else:
            self.core.write(self.address + 40 + 2 * start, struct.pack("<H", length | free << 15))
        self.used += 0 if free else length * self.quantum
        self.core.write(self.address + 16, struct.pack("<I", self.used))
        return self.first + start * self.quantum
