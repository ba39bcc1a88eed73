// The few instructions that a destructor is made of, from Arm's reference manual, section C4.1.
#include "runtime_model/cxx/machine.h"

enum { SP = 31, INSTRUCTION_SIZE = 4 }; // as a value to move, register 31 is zero instead
enum { UNSCALED = 0, POST_INDEX = 1, SIGNED_OFFSET = 2, PRE_INDEX = 3 };

typedef struct decoder {
    rm_machine *machine;
    uint32_t word;
} decoder;

static bool matches(decoder d, uint32_t mask, uint32_t pattern) {
    return (d.word & mask) == pattern;
}

static uint64_t bits(decoder d, unsigned shift, unsigned width) {
    return rm_field(d.word, shift, width);
}

static uint64_t signed_bits(decoder d, unsigned shift, unsigned width) {
    return (uint64_t)rm_sign_extend(bits(d, shift, width), width);
}

// These three take the position of a register's number in the instruction.

static rm_term *register_or_stack(decoder d, unsigned shift) {
    return &d.machine->registers[bits(d, shift, 5)];
}

static rm_term get(decoder d, unsigned shift) {
    return bits(d, shift, 5) == SP ? rm_number_term(0) : *register_or_stack(d, shift);
}

static void set(decoder d, unsigned shift, rm_term value) {
    if (bits(d, shift, 5) != SP)
        *register_or_stack(d, shift) = value;
}

static rm_term plus(rm_term term, uint64_t number) {
    return rm_add_terms(term, rm_number_term(number));
}

// The address of a load or a store. The base register moves on where the mode says so.
static rm_term take_address(decoder d, uint64_t mode, uint64_t offset) {
    rm_term *base = register_or_stack(d, 5);
    rm_term before = *base, after = plus(before, offset);
    if (mode == POST_INDEX || mode == PRE_INDEX)
        *base = after;
    return mode == POST_INDEX ? before : after;
}

static void transfer(decoder d, bool is_load, unsigned shift, rm_term address, uint64_t size) {
    if (is_load)
        set(d, shift, rm_load_term(d.machine, address, size));
    else
        rm_store_term(d.machine, address, size, get(d, shift));
}

// LDRSW is read as if it had no sign, which is right for the offset of an ivar.
static bool load_or_store(decoder d) {
    uint64_t size = UINT64_C(1) << bits(d, 30, 2);
    bool is_load = bits(d, 22, 2) != 0;
    if (bits(d, 23, 1) && size != 4)
        return false;
    rm_term address;
    if (matches(d, 0x3f000000, 0x39000000))
        address = take_address(d, UNSCALED, size * bits(d, 10, 12));
    else if (matches(d, 0x3f200000, 0x38000000))
        address = take_address(d, bits(d, 10, 2), signed_bits(d, 12, 9));
    else if (matches(d, 0x3f20fc00, 0x38206800))
        address = rm_add_terms(*register_or_stack(d, 5), get(d, 16));
    else
        return false;
    transfer(d, is_load, 0, address, size);
    return true;
}

static bool apply(decoder d, uint64_t address) {
    bool is_wide = bits(d, 31, 1);
    if (matches(d, 0xbf800000, 0x91000000)) { // ADD or SUB, with an immediate
        uint64_t amount = bits(d, 10, 12) << 12 * bits(d, 22, 1);
        *register_or_stack(d, 0) =
            plus(*register_or_stack(d, 5), bits(d, 30, 1) ? 0 - amount : amount);
    } else if (matches(d, 0xffe0fc00, 0x8b000000)) { // ADD
        set(d, 0, rm_add_terms(get(d, 5), get(d, 16)));
    } else if (matches(d, 0x7fe0ffe0, 0x2a0003e0)) { // MOV
        set(d, 0, is_wide ? get(d, 16) : rm_narrow_term(get(d, 16)));
    } else if (matches(d, 0x7f800000, 0x52800000)) { // MOVZ
        set(d, 0, rm_number_term(bits(d, 5, 16) << 16 * bits(d, 21, 2)));
    } else if (matches(d, 0x1f000000, 0x10000000)) { // ADR, or ADRP
        uint64_t distance = signed_bits(d, 5, 19) << 2 | bits(d, 29, 2);
        uint64_t page = rm_round_down(address, RM_PAGE) + distance * RM_PAGE;
        set(d, 0, rm_number_term(is_wide ? page : address + distance));
    } else if (matches(d, 0xfe000000, 0xa8000000)) { // LDP or STP
        rm_term first = take_address(d, bits(d, 23, 2), 8 * signed_bits(d, 15, 7));
        transfer(d, bits(d, 22, 1), 0, first, 8);
        transfer(d, bits(d, 22, 1), 10, plus(first, 8), 8);
    } else if (!matches(d, 0xfffff01f, 0xd503201f)) { // a hint, such as NOP or PACIBSP
        return load_or_store(d);
    }
    return true;
}

static rm_instruction step(rm_machine *machine, uint64_t address, const uint8_t *bytes) {
    decoder d = {machine, rm_u32(bytes)};
    rm_instruction instruction = {.size = INSTRUCTION_SIZE};
    if (matches(d, 0x7c000000, 0x14000000)) { // B or BL
        instruction.flow = bits(d, 31, 1) ? RM_CALLS : RM_JUMPS;
        instruction.target = rm_number_term(address + INSTRUCTION_SIZE * signed_bits(d, 0, 26));
    } else if (matches(d, 0xfedff000, 0xd61f0000)) { // BR or BLR, with or without a signature
        instruction.flow = bits(d, 21, 1) ? RM_CALLS : RM_JUMPS;
        instruction.target = get(d, 5);
    } else if (matches(d, 0xfffff000, 0xd65f0000)) { // RET, likewise
        instruction.flow = RM_RETURNS;
    } else if (apply(d, address)) {
        instruction.flow = RM_GOES_ON;
    }
    return instruction;
}

const rm_processor rm_arm64_processor = {
    .step = step,
    .first_argument = 0,
    .stack_pointer = SP,
    .arguments = 0xff,
    .preserved = 0xbff80000, // x19 to x29, and the stack pointer
};
