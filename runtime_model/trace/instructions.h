// Instruction encodings, from the Arm Architecture Reference Manual and Intel's manual, volume 2.
#pragma once

#include "runtime_model/base/base.h"

// An arm64 instruction is of a kind when `instruction & mask` equals `bits`.
typedef struct rm_encoding {
    uint32_t mask, bits;
} rm_encoding;

#define RM_ARM64_STORE_EXCLUSIVE ((rm_encoding){0x3fe00000, 0x08000000})      // stxr, stlxr
#define RM_ARM64_STORE_EXCLUSIVE_PAIR ((rm_encoding){0xbfe00000, 0x88200000}) // stxp, stlxp
#define RM_ARM64_CLEAR_EXCLUSIVE ((rm_encoding){0xfffff0ff, 0xd503305f})      // clrex
#define RM_ARM64_CAS ((rm_encoding){0xbfa07c00, 0x88a07c00})                  // of 4 or 8 bytes
#define RM_ARM64_BRANCH ((rm_encoding){0xfc000000, 0x14000000})               // b
#define RM_ARM64_CALL ((rm_encoding){0xfc000000, 0x94000000})                 // bl
#define RM_ARM64_BRANCH_IF ((rm_encoding){0xff000000, 0x54000000})            // b.cond
#define RM_ARM64_COMPARE_BRANCH ((rm_encoding){0x7e000000, 0x34000000})       // cbz, cbnz
#define RM_ARM64_TEST_BRANCH ((rm_encoding){0x7e000000, 0x36000000})          // tbz, tbnz
#define RM_ARM64_BRANCH_REGISTER ((rm_encoding){0xfe000000, 0xd6000000})      // br, blr, ret, braa
#define RM_ARM64_EXCEPTION ((rm_encoding){0xff000000, 0xd4000000})            // svc, brk
#define RM_ARM64_WAIT_FOR_EVENT ((rm_encoding){0xffffffdf, 0xd503205f})       // wfe, wfi
#define RM_ARM64_COMPARE_WITH_ZERO ((rm_encoding){0xfffffc1f, 0x7100001f})    // cmp wN, #0
#define RM_ARM64_SET_IF_EQUAL ((rm_encoding){0xffffffe0, 0x1a9f17e0})         // cset wN, eq
#define RM_ARM64_SET_ALL_IF_EQUAL ((rm_encoding){0xffffffe0, 0x5a9f13e0})     // csetm wN, eq
#define RM_ARM64_TEST_LOW_BIT ((rm_encoding){0xfef80000, 0x36000000})         // tbz, tbnz wN, #0
#define RM_ARM64_UNDEFINED ((rm_encoding){0xffff0000, 0x00000000})            // udf

enum {
    RM_ARM64_INSTRUCTION_SIZE = 4,
    RM_ARM64_IF_NOT_ZERO = 1 << 24, // tells cbnz from cbz, and tbnz from tbz
    // Where the register fields of cas and of a store-exclusive start.
    RM_ARM64_CAS_OLD_SHIFT = 16,
    RM_ARM64_CAS_NEW_SHIFT = 0,
    RM_ARM64_ADDRESS_SHIFT = 5,
    RM_ARM64_STATUS_SHIFT = 16,
};

static inline bool rm_arm64_is(uint32_t instruction, rm_encoding encoding) {
    return (instruction & encoding.mask) == encoding.bits;
}

static inline unsigned rm_arm64_register(uint32_t instruction, unsigned shift) {
    return (unsigned)rm_field(instruction, shift, 5);
}

// A branch holds a signed count of instructions, in the `width` bits from `shift` up.
static inline uint64_t rm_arm64_destination(uint64_t pc, uint32_t instruction, unsigned shift,
                                            unsigned width) {
    int64_t distance = rm_sign_extend(instruction >> shift, width);
    return pc + (uint64_t)distance * RM_ARM64_INSTRUCTION_SIZE;
}

enum {
    RM_X86_CALL = 0xe8, // then a 32-bit distance
    RM_X86_CALL_SIZE = 5,
    RM_X86_LOCK = 0xf0,
    RM_X86_REX = 0x40, // a prefix, with flags in its low nibble
    RM_X86_REX_MASK = 0xf0,
    RM_X86_REX_R = 4,        // adds 8 to the number in ModRM's reg field
    RM_X86_RM_HAS_SIB = 4,   // in ModRM's r/m field
    RM_X86_CMPXCHG = 0xb10f, // its two bytes, as a little-endian number
    RM_X86_ZERO_FLAG = 0x40,
};
