// From Arm's reference manual, section C4.1. SVE, SME and memory tagging are not read.
#include "runtime_model/base/bytes.h"
#include "runtime_model/machine/describe.h"

enum { X16 = 16, X17, FP = 29, LR, SP };                     // as a value, register 31 is zero
enum { RD = 0, RT = 0, RN = 5, RT2 = 10, RM = 16, RS = 16 }; // where their numbers are
enum { POST_INDEX = 1, PRE_INDEX = 3 };

typedef struct decoder {
    uint64_t address;
    uint32_t word;
    rm_instruction *out;
} decoder;

static bool is(decoder d, uint32_t significant, uint32_t pattern) {
    return (d.word & significant) == pattern;
}

static unsigned field(decoder d, unsigned shift, unsigned width) {
    return (unsigned)rm_field(d.word, shift, width);
}

static uint64_t signed_field(decoder d, unsigned shift, unsigned width) {
    return (uint64_t)rm_sign_extend(field(d, shift, width), width);
}

static unsigned register_or_sp(decoder d, unsigned position) {
    return field(d, position, 5);
}

static unsigned register_or_zero(decoder d, unsigned position) {
    return field(d, position, 5) == SP ? RM_ZERO_REGISTER : field(d, position, 5);
}

// The field is a signed count of instructions.
static rm_sum relative(decoder d, unsigned shift, unsigned width) {
    return constant(d.address + RM_ARM64_INSTRUCTION_SIZE * signed_field(d, shift, width));
}

static bool is_of_vectors(decoder d) {
    return field(d, 26, 1);
}

static rm_sum address_in_mode(decoder d, unsigned mode, uint64_t offset) {
    return plus(register_or_sp(d, RN), mode == POST_INDEX ? 0 : offset);
}

static void write_back(decoder d, unsigned mode, uint64_t offset) {
    if (mode == POST_INDEX || mode == PRE_INDEX)
        emit(d.out, RM_DO_SET, register_or_sp(d, RN), plus(register_or_sp(d, RN), offset), 8);
}

static void transfer(decoder d, bool is_load, unsigned position, rm_sum address, unsigned size) {
    unsigned reg = is_of_vectors(d) ? RM_UNKNOWN_REGISTER : register_or_zero(d, position);
    emit(d.out, is_load ? RM_DO_LOAD : RM_DO_STORE, reg, address, size);
}

static void transfer_pair(decoder d) {
    unsigned size = 4U << (is_of_vectors(d) ? field(d, 30, 2) : field(d, 31, 1));
    unsigned mode = field(d, 23, 2);
    uint64_t offset = size * signed_field(d, 15, 7);
    rm_sum first = address_in_mode(d, mode, offset);
    bool is_load = field(d, 22, 1);
    bool replaces_base = is_load && register_or_zero(d, RT) == first.base;
    if (!replaces_base)
        transfer(d, is_load, RT, first, size);
    transfer(d, is_load, RT2, plus(first.base, first.number + size), size);
    if (replaces_base)
        transfer(d, is_load, RT, first, size);
    write_back(d, mode, offset);
}

static unsigned size_of_one(decoder d) {
    return is_of_vectors(d) && field(d, 23, 1) ? 16 : 1U << field(d, 30, 2);
}

static void transfer_one(decoder d, rm_sum address) {
    bool is_signed = !is_of_vectors(d) && field(d, 23, 1);
    bool is_prefetch = is_signed && size_of_one(d) == 8;
    if (!is_prefetch)
        transfer(d, is_signed || field(d, 22, 1), RT, address, size_of_one(d));
    d.out->is_exact &= !is_signed || size_of_one(d) >= 4;
}

// Exclusives, and compare-and-swap.
static void exchange(decoder d) {
    rm_sum address = plus(register_or_sp(d, RN), 0);
    bool is_pair = field(d, 21, 1) && !field(d, 23, 1);
    bool is_swap = field(d, 21, 1) && (field(d, 23, 1) || !field(d, 31, 1));
    if (!is_swap && field(d, 22, 1)) { // LDXR or LDXP
        overwrite(d.out, register_or_zero(d, RT));
        overwrite(d.out, register_or_zero(d, RT2));
        return;
    }
    clobber(d.out, address, is_pair ? 16 : 8);
    overwrite(d.out, register_or_zero(d, RS));
    if (is_swap && is_pair && field(d, RS, 5) < LR)
        overwrite(d.out, field(d, RS, 5) + 1);
    d.out->atomic =
        (rm_atomic_registers){address.base, register_or_zero(d, RT), register_or_zero(d, RS)};
    if (!is_swap)
        d.out->synchronization = RM_SYNC_STORE_EXCLUSIVE;
    else if (is(d, 0xbfa07c00, 0x88a07c00))
        d.out->synchronization = RM_SYNC_SWAP;
}

static void load_or_store(decoder d) {
    unsigned base = register_or_sp(d, RN);
    if (is(d, 0x3a000000, 0x28000000) && !is(d, 0xc4400000, 0x40000000)) { // not STGP
        transfer_pair(d);
    } else if (is(d, 0x3b000000, 0x39000000)) { // with an unsigned offset
        transfer_one(d, plus(base, (uint64_t)size_of_one(d) * field(d, 10, 12)));
    } else if (is(d, 0x3b200000, 0x38000000) || is(d, 0x3f200c00, 0x19000000)) { // a signed one
        transfer_one(d, address_in_mode(d, field(d, 10, 2), signed_field(d, 12, 9)));
        write_back(d, field(d, 10, 2), signed_field(d, 12, 9));
    } else if (is(d, 0x3b200c00, 0x38200800)) { // with an index, which may be scaled or extended
        transfer_one(d, (rm_sum){base, register_or_zero(d, RM), 0});
        d.out->is_exact &= is(d, 0xf000, 0x6000);
    } else if (is(d, 0x3b000000, 0x18000000)) { // of a literal
        if (!is(d, 0xc4000000, 0xc0000000))     // not PRFM
            transfer(d, true, RT, relative(d, 5, 19), field(d, 30, 1) ? 8 : 4);
    } else if (is(d, 0x3fa00000, 0x08800000)) { // LDAR or STLR
        transfer(d, field(d, 22, 1), RT, plus(base, 0), size_of_one(d));
    } else if (is(d, 0x3f000000, 0x08000000)) {
        exchange(d);
    } else if (is(d, 0x3f208c00, 0x38200000) || is(d, 0x3f20bc00, 0x38208000)) { // LDADD, SWP
        clobber(d.out, plus(base, 0), 8);
        overwrite(d.out, register_or_zero(d, RT));
    } else if (is(d, 0xff200400, 0xf8200400)) { // LDRAA
        overwrite(d.out, register_or_zero(d, RT));
        overwrite_all(d.out, field(d, 11, 1) << base);
    } else if (is(d, 0xbe000000, 0x0c000000)) { // LD1, ST1 and the like
        if (!field(d, 22, 1))
            clobber(d.out, plus(base, 0), 64);
        overwrite_all(d.out, field(d, 23, 1) << base);
    } else {
        d.out->control = RM_IS_UNREAD;
    }
}

static void process_integers(decoder d) {
    unsigned size = field(d, 31, 1) ? 8 : 4, result = register_or_zero(d, RD);
    bool is_and_with_itself = is(d, 0xffe0fc00, 0xea000000) && field(d, RN, 5) == field(d, RM, 5);
    bool may_write_sp = is(d, 0x3f000000, 0x11000000) ||                        // ADD, SUB
                        is(d, 0x3fe00000, 0x0b200000) ||                        // extended
                        is(d, 0xffe0fc00, 0x9ac01000) ||                        // IRG
                        (is(d, 0x1f800000, 0x12000000) && field(d, 29, 2) < 3); // AND, ORR, EOR
    if (may_write_sp)
        result = register_or_sp(d, RD);
    if (is(d, 0x3f800000, 0x11000000)) { // ADD or SUB, with an immediate
        uint64_t amount = (uint64_t)field(d, 10, 12) << 12 * field(d, 22, 1);
        rm_sum sum = plus(register_or_sp(d, RN), field(d, 30, 1) ? 0 - amount : amount);
        emit(d.out, RM_DO_SET, result, sum, size);
    } else if (is(d, 0xff000000, 0x8b000000)) { // ADD, with a register that may be shifted
        rm_sum sum = {register_or_zero(d, RN), register_or_zero(d, RM), 0};
        emit(d.out, RM_DO_SET, result, sum, size);
        d.out->is_exact = is(d, 0xe0fc00, 0);
    } else if (is(d, 0x7fe0ffe0, 0x2a0003e0) || is_and_with_itself) { // MOV
        emit(d.out, RM_DO_SET, result, plus(register_or_zero(d, RM), 0), size);
    } else if (is(d, 0x7f800000, 0x52800000)) { // MOVZ
        uint64_t number = (uint64_t)field(d, 5, 16) << 16 * field(d, 21, 2);
        emit(d.out, RM_DO_SET, result, constant(number), size);
    } else if (is(d, 0x1f000000, 0x10000000)) { // ADR, or ADRP
        uint64_t distance = signed_field(d, 5, 19) << 2 | field(d, 29, 2);
        uint64_t page = rm_round_down(d.address, RM_PAGE) + distance * RM_PAGE;
        emit(d.out, RM_DO_SET, result, constant(field(d, 31, 1) ? page : d.address + distance), 8);
    } else if (is(d, 0xff800000, 0x92000000)) { // AND, with an immediate
        mask(d.out, result, register_or_zero(d, RN));
    } else if (is(d, 0xffff8000, 0xdac10000)) { // PACIA, AUTDA, XPACI and the like
        mask(d.out, result, result);
    } else if (!is(d, 0x1fe00000, 0x1a400000)) { // CCMP has no result
        overwrite(d.out, result);
    }
}

static void process_vectors(decoder d) {
    enum { SCVTF = 2, UCVTF = 3, FMOV_TO_VECTOR = 7 };
    unsigned opcode = field(d, 16, 3);
    bool is_conversion = is(d, 0x5f20fc00, 0x1e200000) || is(d, 0x5f200000, 0x1e000000);
    bool is_to_vector = opcode == SCVTF || opcode == UCVTF || opcode == FMOV_TO_VECTOR;
    if ((is_conversion && !is_to_vector) || is(d, 0x9fe0ec00, 0x0e002c00)) // or SMOV, UMOV
        overwrite(d.out, register_or_zero(d, RD));
    d.out->is_exact = false;
}

static void hint(decoder d) {
    enum { WFE = 2, WFI = 3, XPACLRI = 7, PACIA1716 = 8, PACIAZ = 24, CHKFEAT = 40 };
    unsigned number = field(d, 5, 7), row = number & ~7U;
    if (number == WFE || number == WFI)
        d.out->synchronization = RM_SYNC_WAIT;
    else if (number == XPACLRI || row == PACIAZ)
        emit(d.out, RM_DO_MASK, LR, plus(LR, 0), 8);
    else if (row == PACIA1716)
        emit(d.out, RM_DO_MASK, X17, plus(X17, 0), 8);
    else if (number == CHKFEAT)
        overwrite(d.out, X16);
}

static void branch_on_bits(decoder d, rm_sum target, uint64_t bits) {
    go_to(d.out, RM_BRANCHES, target);
    d.out->tested = register_or_zero(d, RT);
    d.out->tested_bits = bits;
    d.out->is_taken_if_zero = !field(d, 24, 1);
}

static void control(decoder d) {
    if (is(d, 0x7c000000, 0x14000000)) { // B or BL
        go_to(d.out, field(d, 31, 1) ? RM_CALLS : RM_JUMPS, relative(d, 0, 26));
    } else if (is(d, 0xff000000, 0x54000000)) { // B.cond
        go_to(d.out, RM_BRANCHES, relative(d, 5, 19));
    } else if (is(d, 0x7e000000, 0x34000000)) { // CBZ or CBNZ
        branch_on_bits(d, relative(d, 5, 19), field(d, 31, 1) ? UINT64_MAX : UINT32_MAX);
    } else if (is(d, 0x7e000000, 0x36000000)) { // TBZ or TBNZ
        unsigned bit = field(d, 31, 1) << 5 | field(d, 19, 5);
        branch_on_bits(d, relative(d, 5, 14), UINT64_C(1) << bit);
    } else if (is(d, 0xfedff000, 0xd61f0000)) { // BR or BLR, with or without a signature
        go_to(d.out, field(d, 21, 1) ? RM_CALLS : RM_JUMPS, plus(register_or_zero(d, RN), 0));
    } else if (is(d, 0xfffff000, 0xd65f0000)) { // RET, likewise
        d.out->control = RM_RETURNS;
    } else if (is(d, 0xffe00000, 0xd4000000)) { // SVC
        d.out->synchronization = RM_SYNC_SYSTEM_CALL;
        overwrite_all(d.out, ~rm_arm64.preserved);
    } else if (is(d, 0xff000000, 0xd4000000)) { // BRK or HLT
        d.out->control = RM_TRAPS;
    } else if (is(d, 0xfffff01f, 0xd503201f)) {
        hint(d);
    } else if (is(d, 0xfffff0ff, 0xd503305f)) { // CLREX
        d.out->synchronization = RM_SYNC_CLEAR_EXCLUSIVE;
    } else if (is(d, 0xffe00000, 0xd5200000)) { // MRS
        overwrite(d.out, register_or_zero(d, RT));
    } else if (is(d, 0xffe00000, 0xd5000000)) { // a barrier, MSR, or DC ZVA, which clears a line
        clobber(d.out, plus(RM_UNKNOWN_REGISTER, 0), 8);
    } else {
        d.out->control = RM_IS_UNREAD;
    }
}

static rm_instruction decode(uint64_t address, const uint8_t *bytes) {
    rm_instruction out = no_operation();
    out.size = RM_ARM64_INSTRUCTION_SIZE;
    decoder d = {address, rm_u32(bytes), &out};
    if (is(d, 0x1c000000, 0x14000000))
        control(d);
    else if (is(d, 0x0a000000, 0x08000000))
        load_or_store(d);
    else if (is(d, 0x1c000000, 0x10000000) || is(d, 0x0e000000, 0x0a000000))
        process_integers(d);
    else if (is(d, 0x0e000000, 0x0e000000))
        process_vectors(d);
    else
        out.control = is(d, 0xffff0000, 0) ? RM_TRAPS : RM_IS_UNREAD; // UDF
    return out;
}

const rm_processor rm_arm64 = {
    .decode = decode,
    .register_names = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
                       "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
                       "x22", "x23", "x24", "x25", "x26", "x27", "x28", "fp",  "lr",  "sp"},
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_count = 8,
    .result = 0,
    .swift_self = 20,
    .stack_pointer = SP,
    .frame_pointer = FP,
    .preserved = 0x7ffU << 19 | 1U << SP, // x19 to x29
    .link_register = LR,
};
