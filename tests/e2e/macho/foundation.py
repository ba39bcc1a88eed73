"""Foundation's collections, in the layouts of macOS 10.13, iOS 11 and later.

    foundation = Foundation(objc)
    items = foundation.array([first, second], "__NSArrayM")
    frozen = foundation.frozen_copy(items)
    table = foundation.dictionary({key: value})

No builder changes a retain count: give each element the count that its owners would.
"""

import random
import struct

from .memory import words
from .metadata import Ivar
from .runtime import FAST_HAS_DEFAULT_RR

# The instance size of each class.
ARRAYS = {
    "__NSArray0": 8,
    "__NSSingleObjectArrayI": 16,
    "__NSArrayI": 16,
    "__NSArrayI_Transfer": 24,
    "NSConstantArray": 24,
    "__NSArrayM": 40,
    "__NSFrozenArrayM": 40,
    "__NSCFArray": 8,
}
DICTIONARIES = {
    "__NSDictionary0": 8,
    "__NSSingleEntryDictionaryI": 24,
    "__NSDictionaryI": 16,
    "NSConstantDictionary": 40,
    "__NSDictionaryM": 32,
    "__NSFrozenDictionaryM": 32,
    "__NSCFDictionary": 56,
}
SETS = {
    "__NSSingleObjectSetI": 16,
    "__NSSetI": 16,
    "__NSSetM": 32,
    "__NSFrozenSetM": 32,
    "__NSCFSet": 8,
}

_TABLE_SIZES = [0, 3, 7, 13, 23, 41, 71, 127, 191, 251, 383, 631, 1087, 1723, 2803, 4523, 7351]
_CF_CALLBACKS = {"strong": (3, 2), "unretained": (0, 0), "custom": (8, 9)}  # Retain, release.
_CF_ARRAY_CALLBACKS = {"strong": 1, "unretained": 0, "custom": 3}
CF_TYPE_IDS = {
    "__NSCFString": 7,
    "__NSCFSet": 17,
    "__NSCFDictionary": 18,
    "__NSCFArray": 19,
    "__NSCFData": 20,
    "__NSCFBoolean": 21,
    "__NSCFNumber": 22,
    "NSURL": 29,
}
_FRAMEWORKS = "/System/Library/Frameworks"


def fitting_count(name, wanted):
    """The number of entries nearest to `wanted` that a class can have."""
    return 0 if name.endswith("0") else 1 if "Single" in name else wanted


class Foundation:
    """Adds Foundation and CoreFoundation to a `Runtime`'s core.

    `classes` is {object: its `Class`} for all that was built, as `cocoa.formatted` takes it.
    `callbacks`, for CF's classes, is "strong", "unretained" or "custom". `removed` is how many
    slots of a mutable table hold the marker of a removed entry.
    """

    def __init__(self, objc, seed=0):
        objc.core.add_image(f"{_FRAMEWORKS}/Foundation.framework/Foundation").version = 3000
        image = objc.core.add_image(f"{_FRAMEWORKS}/CoreFoundation.framework/CoreFoundation")
        self._begin(objc, image, seed)

    def _begin(self, objc, image, seed=0):
        self.objc, self.core, self.image = objc, objc.core, image
        self.deleted_marker = self.image.section("__DATA", "__data").add(8)
        self.classes = {}
        self._by_name = {}
        self._random = random.Random(seed)

    def ivars_of(self, name):
        size = {**ARRAYS, **DICTIONARIES, **SETS}.get(name, 8)
        return [Ivar(f"_word{i}", "Q", 8) for i in range(1, size // 8)]

    def class_named(self, name):
        """A concrete class; any other name gives an abstract one, such as NSArray."""
        if name not in self._by_name:
            bases = {"NSArray": ARRAYS, "NSDictionary": DICTIONARIES, "NSSet": SETS}
            base = next((base for base, names in bases.items() if name in names), None)
            superclass = self.class_named(base) if base else self.objc.NSObject
            cls = self._by_name[name] = self.objc.add_class(
                name, superclass, ivars=self.ivars_of(name), flags=0, image=self.image
            )
            if name in CF_TYPE_IDS:
                bits = cls.address + 32
                self.core.write(bits, words(self.core.word(bits) & ~FAST_HAS_DEFAULT_RR))
        return self._by_name[name]

    def _object(self, name, body, count):
        """A CF object's body starts with its own bits of the info word."""
        cls = self.class_named(name)
        if name in CF_TYPE_IDS:
            body = words(body[0] | 0x80 | CF_TYPE_IDS[name] << 8 | count << 32) + body[8:]
            count = 1
        address = self.objc.instance(cls, count, extra=bytes(max(0, 8 + len(body) - cls.size)))
        self.core.write(address + 8, body)
        self.classes[address] = cls
        return address

    def _buffer(self, values):
        return self.core.heap.add(words(*values)) if values else 0

    def _cow(self, name):
        return self.core.heap.add(16) if "Frozen" in name else 0

    def _scatter(self, entries, free):
        """Returns the index of a table size, and the entries in random slots of such a table."""
        index = next(i for i, size in enumerate(_TABLE_SIZES) if size >= len(entries) * 3 // 2)
        slots = entries + [free] * (_TABLE_SIZES[index] - len(entries))
        self._random.shuffle(slots)
        return index, slots

    def array(self, items, name="__NSArrayI", *, count=1, stale=0, callbacks="strong", deque=True):
        """Returns an array's address. A ring wraps, and its three spare slots hold `stale`."""
        items, used = list(items), len(items)
        if name in ("__NSArray0", "__NSSingleObjectArrayI"):
            body = words(*items)
        elif name == "__NSArrayI":
            body = words(used, *items)
        elif name in ("__NSArrayI_Transfer", "NSConstantArray"):
            body = words(used, self._buffer(items))
        elif name == "__NSCFArray":
            store = self._buffer([2, used + 3, stale, stale, *items, stale]) if deque else 0
            body = words(_CF_ARRAY_CALLBACKS[callbacks] << 2 | 2 * deque, used, 1, 0, store)
            body += bytes(40 * (callbacks == "custom")) + (b"" if deque else words(*items))
        else:
            before_end = (used + 1) // 2
            ring = items[before_end:] + [stale] * 3 + items[:before_end]
            first = (len(ring) - before_end) % len(ring)
            body = words(self._cow(name), self._buffer(ring))
            body += struct.pack("<4I", first, len(ring), 1, used)
        return self._object(name, body, count)

    def _cf_hash(self, used, index, callbacks, *columns):
        retain, release = _CF_CALLBACKS[callbacks]
        bits = index << 16 | retain << 24 | retain << 34 | release << 44 | release << 54
        header = struct.pack("<QHHIQQ", 0, 1, 1 | (len(columns) == 2) << 2, used, bits, 0)
        return header + words(*map(self._buffer, columns))

    def dictionary(self, pairs, name="__NSDictionaryI", *, count=1, removed=0, callbacks="strong"):
        """Returns the address of a dictionary of {key: value}."""
        is_cf, used = name == "__NSCFDictionary", len(pairs)
        marker = (-1, -1) if is_cf else (self.deleted_marker, 0)
        index, slots = self._scatter(list(pairs.items()) + [marker] * removed, (0, 0))
        keys, values = [key for key, _ in slots], [value for _, value in slots]
        if name in ("__NSDictionary0", "__NSSingleEntryDictionaryI"):
            body = words(*pairs.values(), *pairs)
        elif name == "__NSDictionaryI":
            body = words(used | index << 58, *(word for slot in slots for word in slot))
        elif name == "NSConstantDictionary":
            body = words(1, used, self._buffer(list(pairs)), self._buffer(list(pairs.values())))
        elif is_cf:
            body = self._cf_hash(used, index, callbacks, values, keys)
        else:
            state = 1 | 1 << 31 | used << 32 | index << 58
            body = words(self._buffer(keys + values), state, self._cow(name))
        return self._object(name, body, count)

    def set(self, members, name="__NSSetI", *, count=1, removed=0, callbacks="strong"):
        """Returns a set's address."""
        marker = -1 if name == "__NSCFSet" else self.deleted_marker
        used = len(members)
        index, slots = self._scatter(list(members) + [marker] * removed, 0)
        if name == "__NSSingleObjectSetI":
            body = words(*members)
        elif name == "__NSSetI":
            body = words(used | index << 58, *slots)
        elif name == "__NSCFSet":
            body = self._cf_hash(used, index, callbacks, slots)
        else:
            table = words(self._buffer(slots), 1 | used << 32 | index << 58)
            body = words(0) + table if name == "__NSSetM" else table + words(self._cow(name))
        return self._object(name, body, count)

    def frozen_copy(self, mutable, *, count=1):
        """What -copy makes of a mutable collection: a second object on the same storage."""
        cls = self.classes[mutable]
        cow = words(self.core.heap.add(16))
        self.core.write(mutable + (24 if cls.name == "__NSDictionaryM" else 8), cow)
        body = self.core.read(mutable + 8, cls.size - 8)
        if cls.name == "__NSSetM":
            body = body[8:] + cow
        return self._object(cls.name.replace("__NS", "__NSFrozen"), body, count)
