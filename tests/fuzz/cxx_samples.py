"""The first inputs of fuzz_cxx.c."""

import struct

BASE = 0x100000000
DATA = BASE + 4096

# Each with the words of a value, which may point to the words after them.
VALUES = {
    '{vector<id, std::allocator<id>>="__begin_"^@"__end_"^@"__cap_"^@}': [
        *(DATA + 24, DATA + 40, DATA + 48),
        *(DATA, DATA),
    ],
    "NSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEE": [0x65654C06],
    "NSt3__13mapIiU6__weakP11objc_objectEE": [
        *(DATA + 24, DATA + 24, 1),
        *(0, 0, DATA + 8, 1, 7, DATA),
    ],
    "St13unordered_setISt4pairIlU8__strongP4ViewEE": [
        *(DATA + 48, 1, DATA + 56, 1, 0, 0, 0),
        *(0, 7, DATA),
    ],
    "St10unique_ptrISt6vectorIU8__strongU13block_pointerFvvEEE": [DATA + 8],
    "NSt3__110shared_ptrIZ4mainE3$_0EE": [DATA + 40, DATA + 16, DATA + 56, 0, 0, 0, DATA, BASE],
    "NSt3__18functionIFvvEEE": [DATA + 16, 0, 0, DATA, DATA, 0, BASE],
}

# push rbp; mov rbp, rsp; add rdi, 8; call the known function; pop rbp; ret
X86_64 = bytes.fromhex("55 4889e5 4883c708 e8f3070000 5d c3")
# stp x29, x30, [sp, #-16]!; add x0, x0, #8; bl the known function; ldp x29, x30, [sp], #16; ret
ARM64 = struct.pack("<5I", 0xA9BF7BFD, 0x91002000, 0x940001FE, 0xA8C17BFD, 0xD65F03C0)


def inputs():
    for name, words in VALUES.items():
        for form, code in enumerate((X86_64, ARM64)):
            memory = code.ljust(64, b"\0") + struct.pack(f"<{len(words)}Q", *words)
            yield bytes([form]) + name.encode() + b"\0" + memory
