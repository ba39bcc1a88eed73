// What each x86_64 instruction does, from Intel's manual, volume 2.
#include "runtime_model/machine/x86_64_encoding.h"

#include <string.h>

// The eight operations of the opcodes below 0x40, and of the group 0x80 to 0x83.
enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };
enum { LARGEST_SAVED_STATE = 1 << 14 }; // of xsave

typedef struct decoder {
    rm_x86_encoding in;
    rm_instruction *out;
    uint64_t next; // the address of the next instruction
} decoder;

static void overwrite_register(decoder *d, unsigned reg) {
    bool is_high_byte = d->in.width == 1 && !d->in.has_rex && reg / 4 == 1; // ah, ch, dh or bh
    overwrite(d->out, is_high_byte ? reg - RSP : reg);
}

static void overwrite_other(decoder *d) {
    if (d->in.is_memory)
        clobber(d->out, d->in.other, d->in.width);
    else
        overwrite_register(d, d->in.other.base);
}

static void clobber_if_memory(decoder *d, unsigned size) {
    d->out->is_exact = false;
    if (d->in.is_memory)
        clobber(d->out, d->in.other, size);
}

// A write of one or two bytes keeps the rest of the register, which no operation describes.
static void write_register(decoder *d, rm_operation_kind kind, unsigned reg, rm_sum sum) {
    if (d->in.width >= 4)
        emit(d->out, kind, reg, sum, d->in.width);
    else
        overwrite_register(d, reg);
}

static void get_other(decoder *d, unsigned reg) {
    write_register(d, d->in.is_memory ? RM_DO_LOAD : RM_DO_SET, reg, d->in.other);
}

static void set_other(decoder *d, unsigned reg) {
    if (d->in.width < 4)
        overwrite_other(d);
    else if (d->in.is_memory)
        emit(d->out, RM_DO_STORE, reg, d->in.other, d->in.width);
    else
        emit(d->out, RM_DO_SET, d->in.other.base, plus(reg, 0), d->in.width);
}

static void add_to_other(decoder *d, unsigned reg, uint64_t number) {
    if (!d->in.is_memory) {
        write_register(d, RM_DO_SET, d->in.other.base, (rm_sum){d->in.other.base, reg, number});
        return;
    }
    get_other(d, RM_SCRATCH_REGISTER);
    write_register(d, RM_DO_SET, RM_SCRATCH_REGISTER, (rm_sum){RM_SCRATCH_REGISTER, reg, number});
    set_other(d, RM_SCRATCH_REGISTER);
}

static void exchange(decoder *d, unsigned reg) {
    get_other(d, RM_SCRATCH_REGISTER);
    set_other(d, reg);
    write_register(d, RM_DO_SET, reg, plus(RM_SCRATCH_REGISTER, 0));
}

static void move_stack(decoder *d, int64_t distance) {
    emit(d->out, RM_DO_SET, RSP, plus(RSP, (uint64_t)distance), 8);
    if (d->in.width == 2)
        d->out->control = RM_IS_UNREAD;
}

static void push(decoder *d, unsigned reg) {
    emit(d->out, RM_DO_STORE, reg, plus(RSP, (uint64_t)-8), 8);
    move_stack(d, -8);
}

static void pop(decoder *d, unsigned reg) {
    emit(d->out, RM_DO_LOAD, reg, plus(RSP, 0), 8);
    move_stack(d, reg == RSP ? 0 : 8);
}

// Processors disagree on what a prefix of size does to these.
static void go_to_relative(decoder *d, rm_control control) {
    if (d->in.width == 2)
        d->out->control = RM_IS_UNREAD;
    else
        go_to(d->out, control, constant(d->next + d->in.immediate));
}

static void calculate_with_immediate(decoder *d) {
    unsigned operation = d->in.group;
    if (operation == ADD || operation == SUB)
        add_to_other(d, RM_ZERO_REGISTER, operation == ADD ? d->in.immediate : 0 - d->in.immediate);
    else if (operation == AND && !d->in.is_memory && d->in.width >= 4)
        mask(d->out, d->in.other.base, d->in.other.base);
    else if (operation != CMP)
        overwrite_other(d);
}

// add, and or xor, with a register and another operand.
static void calculate(decoder *d) {
    unsigned operation = d->in.opcode >> 3, reg = d->in.reg;
    bool is_to_other = !(d->in.opcode & 2);
    unsigned result = is_to_other ? d->in.other.base : reg;
    if (operation == ADD && is_to_other) {
        add_to_other(d, reg, 0);
    } else if (operation == ADD) {
        get_other(d, RM_SCRATCH_REGISTER);
        write_register(d, RM_DO_SET, reg, (rm_sum){reg, RM_SCRATCH_REGISTER, 0});
    } else if (is_to_other && d->in.is_memory) {
        overwrite_other(d);
    } else if (operation == AND) {
        mask(d->out, result, result);
    } else if (!d->in.is_memory && reg == d->in.other.base) {
        write_register(d, RM_DO_SET, reg, constant(0));
    } else {
        overwrite(d->out, result);
    }
}

static void decode_group_ff(decoder *d) {
    enum { CALL = 2, JUMP = 4, PUSH = 6 };
    unsigned operation = d->in.group;
    if (operation < CALL) { // inc or dec
        overwrite_other(d);
        return;
    }
    emit(d->out, d->in.is_memory ? RM_DO_LOAD : RM_DO_SET, RM_SCRATCH_REGISTER, d->in.other, 8);
    if (operation == PUSH)
        push(d, RM_SCRATCH_REGISTER);
    else if (operation == CALL || operation == JUMP)
        go_to(d->out, operation == CALL ? RM_CALLS : RM_JUMPS, plus(RM_SCRATCH_REGISTER, 0));
    else
        d->out->control = RM_IS_UNREAD;
}

// The maps 0f 38 and 0f 3a, which are nearly all of vectors.
static void decode_extension(decoder *d) {
    unsigned opcode = d->in.opcode;
    bool is_masked_store = opcode == 0x22e || opcode == 0x22f || opcode == 0x28e;
    bool extracts_vector = opcode == 0x319 || opcode == 0x31d || opcode == 0x339;
    d->out->is_exact = false;
    if (opcode % 0x100 >= 0xe0) { // movbe, crc32, cmpxadd and BMI
        overwrite(d->out, d->in.reg);
        overwrite(d->out, d->in.vex_source);
        clobber_if_memory(d, 8);
    } else if (opcode >= 0x314 && opcode <= 0x317) { // pextr
        d->in.width = 8;
        overwrite_other(d);
    } else if (opcode == 0x361 || opcode == 0x363) { // pcmpestri, pcmpistri
        overwrite(d->out, RCX);
    } else if (is_masked_store || extracts_vector) {
        clobber_if_memory(d, d->in.vector_width);
    }
}

static void decode_two_bytes_with_modrm(decoder *d) {
    enum { BT = 4, RDSSP = 1 };
    switch (d->in.opcode) {
    case 0x101: // xgetbv, rdtscp, and the system's own
        overwrite_all(d->out, 1 << RAX | 1 << RCX | 1 << RDX | 1 << RBX);
        clobber_if_memory(d, 16);
        return;
    case 0x11e: // mostly endbr64
        if (d->in.group == RDSSP)
            overwrite_other(d);
        return;
    case 0x17e: // movd or movq, which with this prefix loads a vector
        d->out->is_exact = false;
        d->in.width = d->in.width == 8 ? 8 : 4;
        if (d->in.selector != 0xf3)
            overwrite_other(d);
        return;
    case 0x1ae: // fences, xsave, and rdfsbase
        clobber_if_memory(d, LARGEST_SAVED_STATE);
        if (d->in.selector && !d->in.is_memory)
            overwrite_other(d);
        return;
    case 0x1ba:
        if (d->in.group != BT)
            overwrite_other(d);
        return;
    case 0x1c7: // cmpxchg16b, rdrand, xsavec
        d->in.width = d->in.group == 1 ? 16 : LARGEST_SAVED_STATE;
        overwrite_other(d);
        overwrite_all(d->out, 1 << RAX | 1 << RDX);
        return;
    default: // cmpxchg
        overwrite_other(d);
        overwrite(d->out, RAX);
        d->out->atomic = (rm_atomic_registers){d->in.other.base, d->in.reg, RAX};
        if (d->in.is_locked && d->in.is_memory && d->in.width >= 4)
            d->out->synchronization = RM_SYNC_SWAP;
    }
}

static void decode_with_modrm(decoder *d) {
    enum { NOT = 2, MUL = 4 }; // of 0xf6 and 0xf7
    switch (d->in.opcode) {
    case 0x63: // movsxd
        if (d->in.is_memory && d->in.width == 8)
            emit(d->out, RM_DO_LOAD, d->in.reg, d->in.other, 4);
        else
            overwrite(d->out, d->in.reg);
        return;
    case 0x80:
    case 0x81:
    case 0x83:
        calculate_with_immediate(d);
        return;
    case 0x87:
        exchange(d, d->in.reg);
        return;
    case 0x89: // mov
        set_other(d, d->in.reg);
        return;
    case 0x8b:
        get_other(d, d->in.reg);
        return;
    case 0x8d: // lea
        write_register(d, RM_DO_SET, d->in.reg, d->in.other);
        return;
    case 0xc6: // mov, unless it starts or ends a transaction
    case 0xc7:
        write_register(d, RM_DO_SET, RM_SCRATCH_REGISTER, constant(d->in.immediate));
        set_other(d, RM_SCRATCH_REGISTER);
        d->out->control = d->in.group ? RM_IS_UNREAD : RM_GOES_ON;
        return;
    case 0xf6:
    case 0xf7:
        if (d->in.group >= MUL)
            overwrite_all(d->out, 1 << RAX | 1 << RDX);
        else if (d->in.group >= NOT)
            overwrite_other(d);
        return;
    case 0xfe:
    case 0xff:
        decode_group_ff(d);
        return;
    default: // x87, where fnstsw may write ax and fnsave 108 bytes
        clobber_if_memory(d, d->in.group == 6 ? 108 : 16);
        overwrite_all(d->out, d->in.opcode == 0xdf ? 1 << RAX : 0);
    }
}

// Those that have a register or a condition in their low bits.
static void decode_row(decoder *d) {
    switch (d->in.opcode & ~7U) {
    case 0x50:
        push(d, d->in.reg);
        return;
    case 0x58:
        pop(d, d->in.reg);
        return;
    case 0x90: // xchg, which with rax itself is nop
        d->in.other = plus(RAX, 0);
        if (d->in.reg != RAX)
            exchange(d, d->in.reg);
        return;
    case 0xa0: // instructions on strings
    case 0xa8:
        clobber(d->out, (rm_sum){RDI, RM_UNKNOWN_REGISTER, 0}, 8);
        overwrite_all(d->out, 1 << RAX | 1 << RCX | 1 << RSI | 1 << RDI);
        return;
    case 0xb0: // mov, of a byte and of more
        d->in.width = 1;
        overwrite_register(d, d->in.reg);
        return;
    case 0xb8:
        write_register(d, RM_DO_SET, d->in.reg, constant(d->in.immediate));
        return;
    case 0x1c8: // bswap
        overwrite(d->out, d->in.reg);
        return;
    default:
        go_to_relative(d, RM_BRANCHES);
    }
}

static void decode_without_modrm(decoder *d) {
    switch (d->in.opcode) {
    case 0x68:
    case 0x6a:
        emit(d->out, RM_DO_SET, RM_SCRATCH_REGISTER, constant(d->in.immediate), 8);
        push(d, RM_SCRATCH_REGISTER);
        return;
    case 0x99: // cqo
        overwrite(d->out, RDX);
        return;
    case 0xc9: // leave
        emit(d->out, RM_DO_SET, RSP, plus(RBP, 0), 8);
        pop(d, RBP);
        return;
    case 0x105: // syscall
        d->out->synchronization = RM_SYNC_SYSTEM_CALL;
        overwrite_all(d->out, 1 << RAX | 1 << RCX | 1 << RDX | 1 << R11);
        return;
    case 0x131: // rdtsc and cpuid
    case 0x1a2:
        overwrite_all(d->out, 1 << RAX | 1 << RCX | 1 << RDX | 1 << RBX);
        return;
    case 0xe8:
    case 0xe9:
    case 0xeb:
        go_to_relative(d, d->in.opcode == 0xe8 ? RM_CALLS : RM_JUMPS);
        return;
    case 0xc2:
    case 0xc3:
        d->out->control = RM_RETURNS;
        return;
    case 0xcc: // int3, hlt and ud2
    case 0xf4:
    case 0x10b:
        d->out->control = RM_TRAPS;
        return;
    default:
        decode_row(d);
    }
}

static unsigned size_of_vector_store(const rm_x86_encoding *in) {
    bool is_scalar = (in->opcode == 0x111 || in->opcode == 0x12b) && in->selector >= 0xf2;
    if (is_scalar)
        return in->selector == 0xf2 ? 8 : 4;
    bool is_mmx = in->opcode >= 0x17f && !in->selector;
    bool is_half = in->opcode == 0x113 || in->opcode == 0x117 || in->opcode == 0x1d6;
    return is_mmx || is_half ? 8 : in->vector_width;
}

static void decode_by_form(decoder *d, char form) {
    if (strchr("mMxX", form))
        overwrite_other(d);
    if (strchr("rRxX", form))
        overwrite_register(d, d->in.reg);
    if (form == 'a')
        overwrite(d->out, RAX);
    if (form == 's' && d->in.is_memory)
        emit(d->out, RM_DO_STORE, RM_UNKNOWN_REGISTER, d->in.other, size_of_vector_store(&d->in));
    if (form == 's' || form == 'v')
        d->out->is_exact = false;
    if (form == '.')
        d->out->control = RM_IS_UNREAD;
}

static rm_instruction decode(uint64_t address, const uint8_t *bytes) {
    rm_instruction out = no_operation();
    decoder d = {rm_split_x86_instruction(address, bytes), &out, 0};
    d.next = address + d.in.size;
    out.size = d.in.size;
    out.is_exact = !d.in.is_scaled;
    if (d.in.form == 'o')
        decode_without_modrm(&d);
    else if (d.in.form != 'g' && d.in.form != 'G')
        decode_by_form(&d, d.in.form);
    else if (d.in.opcode >= MAP_0F38)
        decode_extension(&d);
    else if (d.in.opcode >= MAP_0F)
        decode_two_bytes_with_modrm(&d);
    else if (d.in.opcode < 0x40)
        calculate(&d);
    else
        decode_with_modrm(&d);
    return out;
}

const rm_processor rm_x86_64 = {
    .decode = decode,
    .register_names = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10",
                       "r11", "r12", "r13", "r14", "r15"},
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .argument_count = 6,
    .result = RAX,
    .swift_self = R13,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .preserved = 1 << RBX | 1 << RSP | 1 << RBP | 0xf << R12,
    .return_address_size = 8,
};
