"""Images for fuzz_code_names.c: one class and one category, in each form of pointer."""

import struct

BASE = 0x1_0000_0000
ARM64, DARWIN, NO_FILE = 1, 2, 4
CLASS, RO, CATEGORY, BIG_LIST, SMALL_LIST, NAME = 0x140, 0x180, 0x200, 0x240, 0x280, 0x2C0
SELECTOR_REFERENCE, TEXT = 0x110, 0x300
_CHAINED_FIXUPS, _FUNCTION_STARTS = 0x80000034, 0x26


def _mach_o(subtype: int, *kinds: int) -> bytes:
    commands = struct.pack("<II16sQ40x", 0x19, 72, b"__TEXT", BASE)
    commands += b"".join(struct.pack("<II8x", kind, 16) for kind in (_FUNCTION_STARTS, *kinds))
    return struct.pack("<I4xI8xI8x", 0xFEEDFACF, subtype, len(commands)) + commands


def _image(form: int, header: bytes, base: int) -> bytes:
    """`base` is added to each pointer's offset."""
    image = bytearray(header.ljust(TEXT + 0x40, b"\0"))
    pointers = {0x100: CLASS, 0x108: CATEGORY, SELECTOR_REFERENCE: NAME}
    pointers |= {CLASS: CLASS, CLASS + 32: RO, RO + 24: NAME, RO + 32: SMALL_LIST}
    pointers |= {CATEGORY: NAME, CATEGORY + 8: CLASS, BIG_LIST + 8: NAME, BIG_LIST + 24: TEXT + 16}
    if not form & NO_FILE:
        pointers[CATEGORY + 16] = BIG_LIST
    for place, offset in pointers.items():
        struct.pack_into("<Q", image, place, base + offset)
    struct.pack_into("<QQQ", image, 0x118, CATEGORY, 1027 if form & ARM64 else 8, NAME)
    struct.pack_into("<II", image, BIG_LIST, 24, 1)
    distances = (SELECTOR_REFERENCE - SMALL_LIST - 8, 0, TEXT - SMALL_LIST - 16)
    struct.pack_into("<II3i", image, SMALL_LIST, 1 << 31 | 12, 1, *distances)
    image[NAME : NAME + 4] = b"Feed"
    # The first function takes the address of the third: adrp and add, or lea.
    code = "00000090 00800c91" if form & ARM64 else "488d0519000000 90"
    image[TEXT : TEXT + 8] = bytes.fromhex(code)
    return bytes([form]) + image


def inputs() -> list:
    return [
        _image(0, b"\x7fELF", 0),
        _image(DARWIN, _mach_o(3), BASE),
        _image(DARWIN | ARM64, _mach_o(0, _CHAINED_FIXUPS), 1 << 51),
        _image(DARWIN | ARM64, _mach_o(2, _CHAINED_FIXUPS), 1 << 63 | 0x1234 << 32),
        _image(DARWIN | NO_FILE, _mach_o(3), BASE),
    ]
