"""Method caches, as objc4's objc-cache.mm fills them. Entries are (selector, IMP) addresses."""

import struct

from .memory import words

_CACHE = 16
_NO_ENTRY = 0x3FFFFFF << 38


def _set_cache(objc, cls, first_word, mask, occupied):
    """It leaves the flags, whose place objc4-866.9 swapped with that of the count."""
    objc.core.write(cls.address + _CACHE, words(first_word) + struct.pack("<I", mask))
    offset = 14 if 779 <= objc.version < 866 else 12
    objc.core.write(cls.address + _CACHE + offset, struct.pack("<H", occupied))


def write_cache(objc, cls, entries, capacity=8, is_signed=False):
    """Fills every other bucket. `is_signed` is for a libobjc that is built for arm64e."""
    is_x86 = objc.core.arch == "x86_64"
    buckets = objc.core.heap.add(16 * capacity)
    for index, (selector, imp) in enumerate(entries):
        if is_signed:
            imp |= 0x5A7 << 52
        elif objc.version >= 779:
            imp ^= cls.address
        is_imp_first = not is_x86 and objc.version >= 750
        pair = (imp, selector) if is_imp_first else (selector, imp)
        objc.core.write(buckets + 32 * index, words(*pair))
    if is_x86:
        objc.core.write(buckets + 16 * (capacity - 1), words(1, buckets))
    if is_x86 or objc.version < 779:
        _set_cache(objc, cls, buckets, capacity - 1, len(entries))
    else:
        _set_cache(objc, cls, buckets | capacity - 1 << 48, 0, len(entries))


def write_prebuilt_cache(objc, cls, entries, base, version=4):
    """The shared cache's table, of four entries. Selectors are counted from `base`."""
    if "objc_opt_preopt_caches_version" not in objc.image.symbols:
        objc.image.variable("objc_opt_preopt_caches_version", struct.pack("<I4x", version))
    packed = [sel - base << 38 | (cls.address - imp >> 2) % 2**38 for sel, imp in entries]
    shift_and_mask = 2 | 3 << 5
    header = struct.pack("<qHHI", 0, shift_and_mask, len(entries), 1 << 31)
    table = objc.core.heap.add(header + words(*[_NO_ENTRY] * (4 - len(packed)), *packed))
    _set_cache(objc, cls, shift_and_mask << 48 | table + len(header) | 1, 0, len(entries))
