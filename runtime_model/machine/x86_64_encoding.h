// The parts of an x86_64 instruction, from Intel's manual, volume 2, chapter 2 and appendix A.
// Private to this folder.
#pragma once

#include "runtime_model/machine/describe.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R11 = 11, R12, R13 };
enum { MAP_0F = 0x100, MAP_0F38 = 0x200, MAP_0F3A = 0x300 }; // added to an opcode in that map

typedef struct rm_x86_encoding {
    unsigned size;
    unsigned opcode;
    // What the opcode writes, as a letter. These have a ModRM byte:
    //
    //   t  nothing             r  its register    m  its other operand    x  both
    //   v  only a vector       s  a vector, perhaps to memory             g  see the opcode
    //   R, M, X, G  the same, for operands of one byte
    //
    // These have none: n writes nothing, a writes rax, o see the opcode, and . is not read.
    char form;
    unsigned width, vector_width; // of its operands, in bytes
    unsigned selector;            // the prefix 0x66, 0xf2 or 0xf3 that picks a vector operation
    bool has_rex, is_locked;

    unsigned reg;        // from the ModRM byte or, without one, from the opcode
    unsigned group;      // the same field of the ModRM byte, where it picks an operation
    unsigned vex_source; // the third register of a VEX prefix, or RM_ZERO_REGISTER
    rm_sum other;        // a register, or an address
    bool is_memory, is_scaled;
    uint64_t immediate;
} rm_x86_encoding;

rm_x86_encoding rm_split_x86_instruction(uint64_t address, const uint8_t *bytes);
