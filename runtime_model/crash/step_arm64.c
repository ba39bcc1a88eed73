// What an arm64 instruction may write, from Arm's reference manual, section C4.1. Where a group of
// instructions is not told apart, each is taken to write all that any of them does.
#include "runtime_model/crash/origins.h"

enum { X17 = 17, FP = 29, LR = 30, SP = 31 }; // as a value, register 31 is zero instead
enum { RD = 0, RT = 0, RN = 5, RT2 = 10, RM = 16, RS = 16 }; // where their numbers are
enum { POST_INDEX = 1, PRE_INDEX = 3 };
enum { INSTRUCTION_SIZE = 4, WIDEST_STORE = 64 };

typedef struct instruction {
    rm_origins *origins;
    uint32_t word;
} instruction;

static bool is(instruction i, uint32_t mask, uint32_t pattern) {
    return (i.word & mask) == pattern;
}

static unsigned field(instruction i, unsigned shift, unsigned width) {
    return (unsigned)rm_field(i.word, shift, width);
}

static int64_t signed_field(instruction i, unsigned shift, unsigned width) {
    return rm_sign_extend(field(i, shift, width), width);
}

static rm_origin *register_or_sp(instruction i, unsigned position) {
    return &i.origins->registers[field(i, position, 5)];
}

static rm_origin value_of(instruction i, unsigned position) {
    return field(i, position, 5) == SP ? RM_NO_ORIGIN : *register_or_sp(i, position);
}

static void assign(instruction i, unsigned position, rm_origin origin) {
    if (field(i, position, 5) != SP)
        *register_or_sp(i, position) = origin;
}

// The base register moves on where the mode says so.
static rm_operand take_operand(instruction i, unsigned mode, int64_t offset) {
    rm_origin *base = register_or_sp(i, RN);
    unsigned number = field(i, RN, 5);
    rm_operand operand = {*base, mode == POST_INDEX ? 0 : offset, number == SP || number == FP};
    if (mode == POST_INDEX || mode == PRE_INDEX)
        *base = rm_origin_plus(*base, offset);
    return operand;
}

static void transfer(instruction i, bool is_load, unsigned position, rm_operand operand,
                     unsigned size) {
    bool is_vector = field(i, 26, 1);
    if (!is_load)
        rm_store_origin(i.origins, operand, size, is_vector ? RM_NO_ORIGIN : value_of(i, position));
    else if (!is_vector)
        assign(i, position, size == 8 ? rm_load_origin(i.origins, operand) : RM_NO_ORIGIN);
}

static void transfer_pair(instruction i) {
    unsigned kind = field(i, 30, 2);
    unsigned size = 4U << (field(i, 26, 1) ? kind : kind / 2);
    rm_operand operand = take_operand(i, field(i, 23, 2), size * signed_field(i, 15, 7));
    transfer(i, field(i, 22, 1), RT, operand, size);
    operand.offset += size;
    transfer(i, field(i, 22, 1), RT2, operand, size);
}

static void transfer_one(instruction i) {
    bool is_vector = field(i, 26, 1), has_high_bit = field(i, 23, 1);
    unsigned size = is_vector && has_high_bit ? 16 : 1U << field(i, 30, 2);
    bool is_prefetch = !is_vector && has_high_bit && size == 8;
    if (is_prefetch)
        return;
    rm_operand operand = field(i, 24, 1) ? take_operand(i, 0, (int64_t)size * field(i, 10, 12))
                                         : take_operand(i, field(i, 10, 2), signed_field(i, 12, 9));
    transfer(i, field(i, 22, 1) || (has_high_bit && !is_vector), RT, operand, size);
}

// Exclusives and compare-and-swap. A field that names no register has all its bits set.
static void exchange(instruction i) {
    rm_store_origin(i.origins, take_operand(i, 0, 0), 16, RM_NO_ORIGIN);
    bool is_swap_of_pair = is(i, 0xbfa00000, 0x08200000);
    if (is_swap_of_pair && field(i, RS, 5) < LR)
        register_or_sp(i, RS)[1] = RM_NO_ORIGIN;
    assign(i, RS, RM_NO_ORIGIN);
    if (field(i, 22, 1)) {
        assign(i, RT, RM_NO_ORIGIN);
        assign(i, RT2, RM_NO_ORIGIN);
    }
}

static bool load_or_store(instruction i) {
    bool is_vector = field(i, 26, 1);
    if (is(i, 0x3a000000, 0x28000000) && !is(i, 0xc4400000, 0x40000000)) { // not STGP
        transfer_pair(i);
    } else if (is(i, 0x3b000000, 0x39000000) || is(i, 0x3b200000, 0x38000000)) {
        transfer_one(i);
    } else if (is(i, 0x3f000000, 0x08000000)) {
        exchange(i);
    } else if (is(i, 0x3b200c00, 0x38200800)) { // with an index, so not of a saved word
        if (!is_vector && field(i, 22, 2))
            assign(i, RT, RM_NO_ORIGIN);
    } else if (is(i, 0x3b000000, 0x18000000)) { // of a literal
        assign(i, RT, RM_NO_ORIGIN);
    } else if (is(i, 0x3f200c00, 0x38200000) || is(i, 0x3f200c00, 0x19000000)) { // atomics, LDAPUR
        int64_t offset = field(i, 21, 1) ? 0 : signed_field(i, 12, 9);
        rm_store_origin(i.origins, take_operand(i, 0, offset), 8, RM_NO_ORIGIN);
        assign(i, RT, RM_NO_ORIGIN);
    } else if (is(i, 0xff200400, 0xf8200400)) { // LDRAA
        assign(i, RT, RM_NO_ORIGIN);
        if (field(i, 11, 1))
            *register_or_sp(i, RN) = RM_NO_ORIGIN;
    } else if (is(i, 0xbe000000, 0x0c000000)) { // LD1, ST1 and the like
        rm_store_origin(i.origins, take_operand(i, 0, 0), WIDEST_STORE, RM_NO_ORIGIN);
        if (field(i, 23, 1))
            *register_or_sp(i, RN) = RM_NO_ORIGIN;
    } else {
        return false;
    }
    return true;
}

static void process_data(instruction i) {
    bool is_move = is(i, 0xffe0ffe0, 0xaa0003e0);
    bool is_and_with_itself = is(i, 0xffe0fc00, 0xea000000) && field(i, RN, 5) == field(i, RM, 5);
    bool is_conditional_compare = is(i, 0x1fe00000, 0x1a400000);
    bool sets_flags = field(i, 29, 1);
    bool may_write_sp = (is(i, 0x1f000000, 0x11000000) && !sets_flags) ||       // ADD, SUB
                        (is(i, 0x1fe00000, 0x0b200000) && !sets_flags) ||       // extended
                        (is(i, 0x1f800000, 0x12000000) && field(i, 29, 2) < 3); // AND, ORR, EOR
    if (is(i, 0xbf800000, 0x91000000)) { // ADD or SUB, with an immediate
        int64_t amount = (int64_t)field(i, 10, 12) << 12 * field(i, 22, 1);
        *register_or_sp(i, RD) =
            rm_origin_plus(*register_or_sp(i, RN), field(i, 30, 1) ? -amount : amount);
    } else if (is_move || is_and_with_itself) {
        assign(i, RD, value_of(i, RM));
    } else if (may_write_sp) {
        *register_or_sp(i, RD) = RM_NO_ORIGIN;
    } else if (!is_conditional_compare) {
        assign(i, RD, RM_NO_ORIGIN);
    }
}

static rm_step_kind control(instruction i, int64_t *distance) {
    if (is(i, 0x7c000000, 0x14000000)) { // B, BL
        *distance = signed_field(i, 0, 26);
        return field(i, 31, 1) ? RM_STEP_CALL : RM_STEP_JUMP;
    }
    if (is(i, 0xff000000, 0x54000000) || is(i, 0x7c000000, 0x34000000)) { // B.cond, CBZ, TBZ
        *distance = signed_field(i, 5, field(i, 25, 1) ? 14 : 19);
        return RM_STEP_BRANCH;
    }
    if (is(i, 0xfe9f0000, 0xd61f0000)) { // BR, BLR or RET, with or without a signature
        static const rm_step_kind kinds[] = {RM_STEP_INDIRECT_JUMP, RM_STEP_CALL, RM_STEP_END,
                                             RM_STEP_UNREAD};
        return kinds[field(i, 21, 2)];
    }
    if (is(i, 0xff000000, 0xd4000000)) { // SVC returns, and may set what a call may
        if (field(i, 21, 3))
            return RM_STEP_END;
        rm_apply_call(&rm_arm64_instructions, i.origins);
        return RM_STEP_NEXT;
    }
    if (!is(i, 0xffc00000, 0xd5000000))
        return RM_STEP_UNREAD;
    if (field(i, 21, 1)) // MRS
        assign(i, RT, RM_NO_ORIGIN);
    else // some hints sign these two
        i.origins->registers[X17] = i.origins->registers[LR] = RM_NO_ORIGIN;
    return RM_STEP_NEXT;
}

static rm_step step(rm_origins *origins, const uint8_t *bytes) {
    instruction i = {origins, rm_u32(bytes)};
    rm_step_kind kind = RM_STEP_NEXT;
    int64_t distance = 0;
    if (is(i, 0x1c000000, 0x14000000))
        kind = control(i, &distance);
    else if (is(i, 0x0a000000, 0x08000000))
        kind = load_or_store(i) ? RM_STEP_NEXT : RM_STEP_UNREAD;
    else if (is(i, 0x1c000000, 0x10000000) || is(i, 0x0a000000, 0x0a000000))
        process_data(i);
    else
        kind = i.word >> 16 ? RM_STEP_UNREAD : RM_STEP_END; // UDF
    return (rm_step){kind, INSTRUCTION_SIZE, INSTRUCTION_SIZE * distance};
}

const rm_instruction_set rm_arm64_instructions = {
    .step = step,
    .register_names = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
                       "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
                       "x22", "x23", "x24", "x25", "x26", "x27", "x28", "fp",  "lr",  "sp"},
    .arguments = {0, 1, 2},
    .stack_pointer = SP,
    .link_register = LR,
    .preserved = 0x7ffU << 19 | 1U << SP,
};
