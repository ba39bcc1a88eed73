// The few instructions that a destructor is made of, from Intel's manual, volume 2.
#include "runtime_model/cxx/machine.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R12 = 12 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
// What the `reg` field selects in two groups of opcodes.
enum { GROUP_ADD = 0, GROUP_SUB = 5, GROUP_CALL = 2, GROUP_JUMP = 4 };

typedef struct decoder {
    rm_machine *machine;
    uint64_t address;
    const uint8_t *bytes;
    uint64_t size; // so far
    unsigned rex;

    // The operands that a ModRM byte names: a register, and another register or memory.
    unsigned reg, other;
    bool is_memory;
    rm_term location;
} decoder;

static uint64_t take_signed(decoder *d, unsigned size) {
    uint64_t number = 0;
    memcpy(&number, d->bytes + d->size, size);
    d->size += size;
    return (uint64_t)rm_sign_extend(number, 8 * size);
}

static unsigned extend(const decoder *d, uint64_t field, unsigned rex_bit) {
    return (unsigned)(field & 7) | (d->rex & rex_bit ? 8 : 0);
}

// `rest` is how many bytes of the instruction follow these. False for a scaled or absolute address.
static bool take_operands(decoder *d, uint64_t rest) {
    uint8_t modrm = d->bytes[d->size++];
    unsigned mode = modrm >> 6;
    d->reg = extend(d, modrm >> 3, REX_R);
    d->other = extend(d, modrm, REX_B);
    d->is_memory = mode != 3;
    if (!d->is_memory)
        return true;
    if (mode == 0 && d->other % 8 == RBP) {
        uint64_t distance = take_signed(d, 4);
        d->location = rm_number_term(d->address + d->size + rest + distance);
        return true;
    }
    d->location = d->machine->registers[d->other];
    if (d->other % 8 == RSP) {
        uint8_t sib = d->bytes[d->size++];
        unsigned index = extend(d, sib >> 3, REX_X), base = extend(d, sib, REX_B);
        if (sib >> 6 || (mode == 0 && base % 8 == RBP))
            return false;
        d->location = d->machine->registers[base];
        if (index != RSP)
            d->location = rm_add_terms(d->location, d->machine->registers[index]);
    }
    if (mode != 0)
        d->location = rm_add_terms(d->location, rm_number_term(take_signed(d, mode == 1 ? 1 : 4)));
    return true;
}

static uint64_t width(const decoder *d) {
    return d->rex & REX_W ? 8 : 4;
}

static rm_term get_other(decoder *d, uint64_t size) {
    return d->is_memory ? rm_load_term(d->machine, d->location, size)
                        : d->machine->registers[d->other];
}

static void set_register(decoder *d, unsigned number, rm_term value) {
    d->machine->registers[number] = d->rex & REX_W ? value : rm_narrow_term(value);
}

static void set_other(decoder *d, rm_term value) {
    if (d->is_memory)
        rm_store_term(d->machine, d->location, width(d), value);
    else
        set_register(d, d->other, value);
}

static void move_stack(decoder *d, int64_t distance) {
    rm_term *top = &d->machine->registers[RSP];
    *top = rm_add_terms(*top, rm_number_term((uint64_t)distance));
}

static rm_flow add_immediate(decoder *d, unsigned size) {
    if (!take_operands(d, size) || (d->reg != GROUP_ADD && d->reg != GROUP_SUB))
        return RM_FLOW_UNKNOWN;
    uint64_t number = take_signed(d, size);
    rm_term amount = rm_number_term(d->reg == GROUP_ADD ? number : 0 - number);
    set_other(d, rm_add_terms(get_other(d, width(d)), amount));
    return RM_GOES_ON;
}

static rm_flow apply_with_operands(decoder *d, uint8_t opcode, rm_term *target) {
    if (!take_operands(d, opcode == 0xc7 ? 4 : 0))
        return RM_FLOW_UNKNOWN;
    rm_term in_register = d->machine->registers[d->reg];
    switch (opcode) {
    case 0x01: // add r/m, r
        set_other(d, rm_add_terms(get_other(d, width(d)), in_register));
        return RM_GOES_ON;
    case 0x03: // add r, r/m
        set_register(d, d->reg, rm_add_terms(in_register, get_other(d, width(d))));
        return RM_GOES_ON;
    case 0x31: // xor, which clears a register
        set_other(d, rm_number_term(0));
        return !d->is_memory && d->reg == d->other ? RM_GOES_ON : RM_FLOW_UNKNOWN;
    case 0x89: // mov r/m, r
        set_other(d, in_register);
        return RM_GOES_ON;
    case 0x8b: // mov r, r/m
        set_register(d, d->reg, get_other(d, width(d)));
        return RM_GOES_ON;
    case 0x8d: // lea
        set_register(d, d->reg, d->location);
        return d->is_memory ? RM_GOES_ON : RM_FLOW_UNKNOWN;
    case 0xc7: // mov r/m, imm32
        set_other(d, rm_number_term(take_signed(d, 4)));
        return d->reg == 0 ? RM_GOES_ON : RM_FLOW_UNKNOWN;
    case 0xff:
        *target = get_other(d, 8);
        if (d->reg == GROUP_CALL)
            return RM_CALLS;
        return d->reg == GROUP_JUMP ? RM_JUMPS : RM_FLOW_UNKNOWN;
    default:
        return RM_FLOW_UNKNOWN;
    }
}

static rm_term take_relative_target(decoder *d, unsigned size) {
    uint64_t distance = take_signed(d, size);
    return rm_number_term(d->address + d->size + distance);
}

static rm_flow apply(decoder *d, uint8_t opcode, rm_term *target) {
    rm_term *registers = d->machine->registers;
    unsigned in_opcode = extend(d, opcode, REX_B);
    if (opcode >> 3 == 0x50 >> 3) { // push
        rm_term value = registers[in_opcode];
        move_stack(d, -8);
        rm_store_term(d->machine, registers[RSP], 8, value);
        return RM_GOES_ON;
    }
    if (opcode >> 3 == 0x58 >> 3) { // pop
        rm_term value = rm_load_term(d->machine, registers[RSP], 8);
        move_stack(d, 8);
        registers[in_opcode] = value;
        return RM_GOES_ON;
    }
    switch (opcode) {
    case 0x81:
        return add_immediate(d, 4);
    case 0x83:
        return add_immediate(d, 1);
    case 0xc3:
        return RM_RETURNS;
    case 0xe8:
        *target = take_relative_target(d, 4);
        return RM_CALLS;
    case 0xe9:
    case 0xeb:
        *target = take_relative_target(d, opcode == 0xe9 ? 4 : 1);
        return RM_JUMPS;
    default:
        return apply_with_operands(d, opcode, target);
    }
}

static rm_instruction step(rm_machine *machine, uint64_t address, const uint8_t *bytes) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    if (memcmp(bytes, endbr64, sizeof endbr64) == 0)
        return (rm_instruction){.flow = RM_GOES_ON, .size = sizeof endbr64};
    decoder d = {.machine = machine, .address = address, .bytes = bytes};
    if (bytes[0] >> 4 == 4)
        d.rex = bytes[d.size++];
    uint8_t opcode = bytes[d.size++];
    rm_instruction instruction = {0};
    instruction.flow = apply(&d, opcode, &instruction.target);
    instruction.size = d.size;
    return instruction;
}

const rm_processor rm_x86_64_processor = {
    .step = step,
    .first_argument = RDI,
    .stack_pointer = RSP,
    .arguments = 1 << RDI | 1 << RSI | 1 << RDX | 1 << RCX | 1 << R8 | 1 << R9,
    .preserved = 1 << RBX | 1 << RSP | 1 << RBP | 0xf << R12,
    .return_address_size = 8,
};
