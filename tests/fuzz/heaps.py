"""A heap that keeps libmalloc's records, and can take the place of a core's plain one."""

from macho.heap import Region
from macho.memory import PAGE, words

_TINY_LIMIT = 1008
_PADDING, _CACHE_LINE, _RACK_SIZE, _MAGAZINE_SIZE = 4096, 128, 768, 2560


class Libmalloc:
    """A tiny and a small region. What needs a page of its own goes to the plain heap."""

    def __init__(self, core):
        self.core, self.plain = core, core.heap
        self.tiny = Region(core, 0x1_2000_0000, tiny=True)
        self.small = Region(core, 0x1_3000_0000, tiny=False)
        self.start = self.tiny.first
        self.tiny.mark_end()
        for region in (self.tiny, self.small):
            region.add(48, free=True)

    def add(self, data, alignment=None):
        if alignment:
            return self.plain.add(data, alignment)
        data = bytes(data)
        region = self.tiny if len(data) <= _TINY_LIMIT else self.small
        return self.core.write(region.add(max(len(data), 1)), data)

    def _write_rack(self, rack, kind, region):
        """A rack with one magazine, which is filling the rack's one region."""
        depot = self.plain.add(2 * _MAGAZINE_SIZE, PAGE)
        magazine, table = depot + _MAGAZINE_SIZE, rack + 96
        unused = (region.quanta - region.next) * region.quantum
        self.core.write(magazine + 2128, words(unused, 0, region.address))
        generation = words(1, 0, table, rack + 64)
        self.core.write(rack, words(kind << 32, 1, 0, rack + 32) + generation)
        self.core.write(table, words(region.address))
        self.core.write(rack + 608, words(1, 0, magazine))

    def finish(self):
        """Adds the zone that lists the two regions."""
        zone = self.plain.add(2 * PAGE, PAGE)
        racks = zone + _PADDING + _CACHE_LINE
        self._write_rack(racks, 1, self.tiny)
        self._write_rack(racks + _RACK_SIZE, 2, self.small)
        large_table = self.plain.add(PAGE, PAGE)
        self.core.write(racks + 3 * _RACK_SIZE, words(0, 1, large_table))
        image = self.core.add_image("/usr/lib/system/libsystem_malloc.dylib")
        image.variable("malloc_zones", words(image.variable("initial_zones", words(zone))))
        image.variable("malloc_num_zones", words(1))
