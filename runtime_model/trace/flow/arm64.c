// The effect of the arm64 instructions that move pointers, from Arm's reference manual, C4.1.
#include "runtime_model/base/bytes.h"
#include "runtime_model/target/target.h"
#include "runtime_model/trace/flow/operation.h"

enum { SP = 31, INSTRUCTION_SIZE = 4 }; // as a value to move, register 31 is zero instead
enum { POST_INDEX = 1, PRE_INDEX = 3 };

typedef struct decoder {
    uint64_t address;
    uint32_t word;
    rm_decoded out;
} decoder;

static bool matches(const decoder *d, uint32_t mask, uint32_t pattern) {
    return (d->word & mask) == pattern;
}

static unsigned bits(const decoder *d, unsigned shift, unsigned width) {
    return (unsigned)rm_field(d->word, shift, width);
}

static uint64_t signed_bits(const decoder *d, unsigned shift, unsigned width) {
    return (uint64_t)rm_sign_extend(bits(d, shift, width), width);
}

static unsigned register_or_zero(const decoder *d, unsigned shift) {
    return bits(d, shift, 5) == SP ? RM_ZERO_REGISTER : bits(d, shift, 5);
}

static void set_result(decoder *d, rm_operation sum) {
    rm_emit(&d->out, RM_DO_SET, register_or_zero(d, 0), sum);
}

static void go_to_relative(decoder *d, rm_operation_kind kind, unsigned shift, unsigned width) {
    uint64_t target = d->address + INSTRUCTION_SIZE * signed_bits(d, shift, width);
    rm_emit(&d->out, kind, 0, rm_sum_of(RM_ZERO_REGISTER, target));
}

// Puts the address of a load or a store in the scratch register, and moves the base on if the mode
// says so.
static void take_address(decoder *d, unsigned mode, uint64_t offset) {
    unsigned base = bits(d, 5, 5);
    rm_emit(&d->out, RM_DO_SET, RM_SCRATCH_REGISTER,
            rm_sum_of(base, mode == POST_INDEX ? 0 : offset));
    if (mode == POST_INDEX || mode == PRE_INDEX)
        rm_emit(&d->out, RM_DO_SET, base, rm_sum_of(base, offset));
}

// What a vector register holds is not followed, so storing one counts as storing zeros.
static void transfer(decoder *d, bool is_load, unsigned shift, rm_operation at, unsigned size) {
    bool is_vector = bits(d, 26, 1);
    at.size = size;
    if (!is_vector || !is_load)
        rm_emit(&d->out, is_load ? RM_DO_LOAD : RM_DO_STORE,
                is_vector ? RM_ZERO_REGISTER : register_or_zero(d, shift), at);
}

static void apply_pair(decoder *d) {
    unsigned size = 4U << (bits(d, 26, 1) ? bits(d, 30, 2) : bits(d, 31, 1));
    take_address(d, bits(d, 23, 2), size * signed_bits(d, 15, 7));
    transfer(d, bits(d, 22, 1), 0, rm_sum_of(RM_SCRATCH_REGISTER, 0), size);
    transfer(d, bits(d, 22, 1), 10, rm_sum_of(RM_SCRATCH_REGISTER, size), size);
}

static void apply_load_or_store(decoder *d) {
    bool is_vector = bits(d, 26, 1);
    bool is_load = is_vector ? bits(d, 22, 1) : bits(d, 22, 2);
    unsigned size = is_vector && bits(d, 23, 1) ? 16 : 1U << bits(d, 30, 2);
    rm_operation at = rm_sum_of(bits(d, 5, 5), 0);
    if (matches(d, 0x3b000000, 0x39000000)) { // an unsigned offset
        at.number = (uint64_t)size * bits(d, 10, 12);
    } else if (matches(d, 0x3b200000, 0x38000000)) { // a signed one
        take_address(d, bits(d, 10, 2), signed_bits(d, 12, 9));
        at.base = RM_SCRATCH_REGISTER;
    } else if (matches(d, 0x3b200c00, 0x38200800)) { // an offset in a register
        at.index = register_or_zero(d, 16);
    } else if (matches(d, 0x3b000000, 0x18000000)) { // a literal
        at = rm_sum_of(RM_ZERO_REGISTER, d->address + INSTRUCTION_SIZE * signed_bits(d, 5, 19));
        is_load = true;
        size = bits(d, 30, 2) == 1 ? 8 : 4;
    } else if (!matches(d, 0x3fa00000, 0x08800000)) { // anything but LDAR and STLR
        if (!is_vector)
            rm_emit_plain(&d->out, RM_DO_CLOBBER, register_or_zero(d, 0));
        return;
    }
    transfer(d, is_load, 0, at, size);
}

static void apply_arithmetic(decoder *d) {
    if (matches(d, 0x3f800000, 0x11000000)) { // ADD or SUB, with an immediate
        uint64_t amount = (uint64_t)bits(d, 10, 12) << 12 * bits(d, 22, 1);
        rm_emit(&d->out, RM_DO_SET, bits(d, 0, 5),
                rm_sum_of(bits(d, 5, 5), bits(d, 30, 1) ? 0 - amount : amount));
    } else if (matches(d, 0xff000000, 0x8b000000)) { // ADD
        set_result(d, (rm_operation){.base = bits(d, 5, 5), .index = register_or_zero(d, 16)});
    } else if (matches(d, 0x7fe0ffe0, 0x2a0003e0)) { // MOV
        set_result(d, rm_sum_of(register_or_zero(d, 16), 0));
    } else if (matches(d, 0xff800000, 0x92000000)) { // AND: a mask leaves a pointer what it was
        set_result(d, rm_sum_of(register_or_zero(d, 5), 0));
    } else if (matches(d, 0x7f800000, 0x52800000)) { // MOVZ
        uint64_t number = (uint64_t)bits(d, 5, 16) << 16 * bits(d, 21, 2);
        set_result(d, rm_sum_of(RM_ZERO_REGISTER, number));
    } else if (matches(d, 0x1f000000, 0x10000000)) { // ADR, or ADRP
        uint64_t distance = signed_bits(d, 5, 19) << 2 | bits(d, 29, 2);
        uint64_t page = rm_round_down(d->address, RM_PAGE) + distance * RM_PAGE;
        set_result(d, rm_sum_of(RM_ZERO_REGISTER, bits(d, 31, 1) ? page : d->address + distance));
    } else if (!matches(d, 0xffff8000, 0xdac10000) && // signing or authenticating a pointer
               !matches(d, 0x1fe00000, 0x1a400000)) { // CCMP, which has no result
        rm_emit_plain(&d->out, RM_DO_CLOBBER, register_or_zero(d, 0));
    }
}

static void apply_control(decoder *d) {
    if (matches(d, 0x7c000000, 0x14000000)) // B or BL
        go_to_relative(d, bits(d, 31, 1) ? RM_DO_CALL : RM_DO_JUMP, 0, 26);
    else if (matches(d, 0xff000000, 0x54000000) || matches(d, 0x7e000000, 0x34000000)) // B.EQ, CBZ
        go_to_relative(d, RM_DO_BRANCH, 5, 19);
    else if (matches(d, 0x7e000000, 0x36000000)) // TBZ
        go_to_relative(d, RM_DO_BRANCH, 5, 14);
    else if (matches(d, 0xfedff000, 0xd61f0000)) // BR or BLR, with or without a signature
        rm_emit(&d->out, bits(d, 21, 1) ? RM_DO_CALL : RM_DO_JUMP, 0, rm_sum_of(bits(d, 5, 5), 0));
    else if (matches(d, 0xfffff000, 0xd65f0000)) // RET, likewise
        rm_emit_plain(&d->out, RM_DO_RETURN, 0);
    else if (matches(d, 0xffe0001f, 0xd4200000)) // BRK
        rm_emit_plain(&d->out, RM_DO_STOP, 0);
    else if (matches(d, 0xfff00000, 0xd5300000)) // MRS
        rm_emit_plain(&d->out, RM_DO_CLOBBER, register_or_zero(d, 0));
}

static rm_decoded decode(uint64_t address, const uint8_t *bytes) {
    decoder d = {address, rm_u32(bytes), {.size = INSTRUCTION_SIZE}};
    if (matches(&d, 0x1c000000, 0x14000000))
        apply_control(&d);
    else if (matches(&d, 0x3a000000, 0x28000000))
        apply_pair(&d);
    else if (matches(&d, 0x0a000000, 0x08000000))
        apply_load_or_store(&d);
    else if (matches(&d, 0x1c000000, 0x10000000) || matches(&d, 0x0e000000, 0x0a000000))
        apply_arithmetic(&d);
    else if (!matches(&d, 0x0e000000, 0x0e000000)) // all that is left but vectors and floats
        rm_emit_plain(&d.out, RM_DO_STOP, 0);
    return d.out;
}

const rm_operation_decoder rm_arm64_decoder = {
    .decode = decode,
    .arguments = {0, 1, 2, 3, 4, 5},
    .result = 0,
    .stack_pointer = SP,
    .swift_self = 20,
    .preserved = 0xbff80000, // x19 to x29, and the stack pointer
};
