// The length of any x86_64 instruction, and the effect of those that move pointers. The opcode maps
// are from Intel's manual, volume 2, appendix A.
#include "runtime_model/trace/flow/operation.h"

#include <string.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R12 = 12, R13 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MOST_PREFIXES = 8, MAP_0F = 1, MAP_0F38, MAP_0F3A };

// What follows each opcode. '.' nothing; 'b', 'w' an immediate of 1 or 2 bytes; 'z' one of 4, or of
// 2 after a size prefix; 'm' a ModRM byte; 'B', 'Z' that and an immediate; 'x' it is not read.
static const char first_map[] = "mmmmbzxxmmmmbzxx"
                                "mmmmbzxxmmmmbzxx"
                                "mmmmbzxxmmmmbzxx"
                                "mmmmbzxxmmmmbzxx"
                                "xxxxxxxxxxxxxxxx"
                                "................"
                                "xxxmxxxxzZbBxxxx"
                                "bbbbbbbbbbbbbbbb"
                                "BZxBmmmmmmmmmmmm"
                                "..........x....."
                                "xxxx....bz......"
                                "bbbbbbbbzzzzzzzz"
                                "BBw.xxBZx.xxxxxx"
                                "mmmmxxxxmmmmmmmm"
                                "xxxxxxxxzzxbxxxx"
                                "xxxxx.mm..xx..mm";
static const char second_map[] = "xmxxx.xxxxxxxmxx"
                                 "mmmmmmmmmmmmmmmm"
                                 "xxxxxxxxmmmmmmmm"
                                 "x.xxxxxxxxxxxxxx"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "BBBBmmm.xxxxmmmm"
                                 "zzzzzzzzzzzzzzzz"
                                 "mmmmmmmmmmmmmmmm"
                                 "xx.mBmxxxxxmBmmm"
                                 "mmxmxxmmmxBmmmmm"
                                 "mmBmBBBm........"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmx";

typedef struct decoder {
    const uint8_t *bytes;
    rm_decoded out;
    uint64_t end; // the address of the next instruction
    unsigned rex, map, opcode;
    bool has_size_prefix, is_vex;
    uint64_t immediate;

    // What a ModRM byte names: a register, and another register or memory.
    unsigned reg;
    rm_operation other;
    bool is_memory, is_relative;
} decoder;

static unsigned take_byte(decoder *d) {
    return d->bytes[d->out.size++];
}

static uint64_t take_signed(decoder *d, unsigned size) {
    uint64_t number = 0;
    memcpy(&number, d->bytes + d->out.size, size);
    d->out.size += size;
    return size ? (uint64_t)rm_sign_extend(number, 8 * size) : 0;
}

static unsigned extend(const decoder *d, unsigned field, unsigned rex_bit) {
    return (field & 7) | (d->rex & rex_bit ? 8 : 0);
}

static void take_opcode(decoder *d) {
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    unsigned byte = take_byte(d);
    while (d->out.size < MOST_PREFIXES && memchr(prefixes, (int)byte, sizeof prefixes)) {
        d->has_size_prefix |= byte == 0x66;
        byte = take_byte(d);
    }
    if (byte >> 4 == 4) {
        d->rex = byte;
        byte = take_byte(d);
    }
    d->is_vex = byte == 0xc4 || byte == 0xc5;
    if (d->is_vex) {
        unsigned second = take_byte(d);
        d->rex = ~second >> 5 & (byte == 0xc4 ? 7 : REX_R);
        d->map = byte == 0xc4 ? second & 0x1f : MAP_0F;
        d->out.size += byte == 0xc4;
        byte = take_byte(d);
    } else if (byte == 0x0f) {
        byte = take_byte(d);
        d->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (d->map != MAP_0F)
            byte = take_byte(d);
    }
    d->opcode = byte;
}

static void take_operands(decoder *d) {
    unsigned modrm = take_byte(d), mode = modrm >> 6;
    d->reg = extend(d, modrm >> 3, REX_R);
    d->other = rm_sum_of(extend(d, modrm, REX_B), 0);
    d->is_memory = mode != 3;
    if (!d->is_memory)
        return;
    bool has_sib = d->other.base % 8 == RSP;
    if (has_sib) {
        unsigned sib = take_byte(d), index = extend(d, sib >> 3, REX_X);
        d->other.base = extend(d, sib, REX_B);
        d->other.index = index == RSP ? RM_ZERO_REGISTER : index;
    }
    bool has_no_base = mode == 0 && d->other.base % 8 == RBP;
    d->is_relative = has_no_base && !has_sib;
    if (has_no_base)
        d->other.base = RM_ZERO_REGISTER;
    d->other.number = take_signed(d, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static unsigned immediate_size(const decoder *d, char form) {
    unsigned full = d->has_size_prefix && !(d->rex & REX_W) ? 2 : 4;
    if (!d->map && d->opcode >> 3 == 0xb8 >> 3 && d->rex & REX_W)
        return 8;
    bool is_test = !d->map && d->opcode >> 1 == 0xf6 >> 1 && d->reg % 8 < 2;
    if (is_test)
        return d->opcode & 1 ? full : 1;
    if (form == 'b' || form == 'B')
        return 1;
    return form == 'z' || form == 'Z' ? full : form == 'w' ? 2 : 0;
}

static void emit(decoder *d, rm_operation_kind kind, unsigned reg, rm_operation sum) {
    rm_emit(&d->out, kind, reg, sum);
}

static void clobber(decoder *d, unsigned reg) {
    rm_emit_plain(&d->out, RM_DO_CLOBBER, reg);
}

static void clobber_other(decoder *d) {
    if (!d->is_memory)
        clobber(d, d->other.base);
}

static void get_other(decoder *d, unsigned reg) {
    emit(d, d->is_memory ? RM_DO_LOAD : RM_DO_SET, reg, d->other);
}

static void set_other(decoder *d, unsigned reg) {
    if (d->is_memory)
        emit(d, RM_DO_STORE, reg, d->other);
    else
        emit(d, RM_DO_SET, d->other.base, rm_sum_of(reg, 0));
}

static void add_register(decoder *d, unsigned to, unsigned amount) {
    emit(d, RM_DO_SET, to, (rm_operation){.base = to, .index = amount});
}

static void push(decoder *d, unsigned reg) {
    emit(d, RM_DO_SET, RSP, rm_sum_of(RSP, (uint64_t)-8));
    emit(d, RM_DO_STORE, reg, rm_sum_of(RSP, 0));
}

static void pop(decoder *d, unsigned reg) {
    emit(d, RM_DO_LOAD, reg, rm_sum_of(RSP, 0));
    emit(d, RM_DO_SET, RSP, rm_sum_of(RSP, 8));
}

static void go_to_relative(decoder *d, rm_operation_kind kind) {
    emit(d, kind, 0, rm_sum_of(RM_ZERO_REGISTER, d->end + d->immediate));
}

// A mask leaves a pointer what it was, as far as its object goes.
static void apply_immediate(decoder *d) {
    enum { ADD = 0, AND = 4, SUBTRACT = 5, COMPARE = 7 };
    unsigned group = d->reg % 8;
    if (d->is_memory || group == AND || group == COMPARE)
        return;
    uint64_t amount = group == ADD ? d->immediate : 0 - d->immediate;
    if (group == ADD || group == SUBTRACT)
        emit(d, RM_DO_SET, d->other.base, rm_sum_of(d->other.base, amount));
    else
        clobber_other(d);
}

// The opcodes below 0x40: eight operations, each in six forms.
static void apply_arithmetic(decoder *d) {
    enum { ADD = 0, AND = 4, XOR = 6, COMPARE = 7 };
    unsigned group = d->opcode >> 3, form = d->opcode & 7;
    if (group == AND || group == COMPARE || (form < 2 && d->is_memory))
        return;
    if (form >= 4) {
        clobber(d, RAX);
    } else if (group == XOR && !d->is_memory && d->reg == d->other.base) {
        rm_emit_plain(&d->out, RM_DO_SET, d->reg);
    } else if (group == ADD && form == 1) {
        add_register(d, d->other.base, d->reg);
    } else if (group == ADD && form == 3) {
        get_other(d, RM_SCRATCH_REGISTER);
        add_register(d, d->reg, RM_SCRATCH_REGISTER);
    } else {
        clobber(d, form < 2 ? d->other.base : d->reg);
    }
}

static void apply_indirect(decoder *d) {
    enum { CALL = 2, JUMP = 4, PUSH = 6 };
    unsigned group = d->reg % 8;
    if (group != CALL && group != JUMP && group != PUSH) {
        clobber_other(d);
        return;
    }
    get_other(d, RM_SCRATCH_REGISTER);
    if (group == PUSH)
        push(d, RM_SCRATCH_REGISTER);
    else
        emit(d, group == CALL ? RM_DO_CALL : RM_DO_JUMP, 0, rm_sum_of(RM_SCRATCH_REGISTER, 0));
}

static void apply_other_opcode(decoder *d) {
    switch (d->opcode) {
    case 0x63: // movsxd
        d->other.size = 4;
        get_other(d, d->reg);
        return;
    case 0x68:
    case 0x6a:
        push(d, RM_ZERO_REGISTER);
        return;
    case 0x69: // imul
    case 0x6b:
    case 0x8a: // mov of a byte
        clobber(d, d->reg);
        return;
    case 0x81:
    case 0x83:
        apply_immediate(d);
        return;
    case 0x87: // xchg
        get_other(d, RM_SCRATCH_REGISTER);
        set_other(d, d->reg);
        emit(d, RM_DO_SET, d->reg, rm_sum_of(RM_SCRATCH_REGISTER, 0));
        return;
    case 0x89:
        set_other(d, d->reg);
        return;
    case 0x8b:
        get_other(d, d->reg);
        return;
    case 0x8d: // lea
        emit(d, RM_DO_SET, d->reg, d->other);
        return;
    case 0xc1: // shifts
    case 0xd1:
    case 0xd3:
        clobber_other(d);
        return;
    case 0xc2:
    case 0xc3:
        rm_emit_plain(&d->out, RM_DO_RETURN, 0);
        return;
    case 0xc7:
        emit(d, RM_DO_SET, RM_SCRATCH_REGISTER, rm_sum_of(RM_ZERO_REGISTER, d->immediate));
        set_other(d, RM_SCRATCH_REGISTER);
        return;
    case 0xe8:
        go_to_relative(d, RM_DO_CALL);
        return;
    case 0xe9:
    case 0xeb:
        go_to_relative(d, RM_DO_JUMP);
        return;
    case 0xf7: // test; not, neg; multiplications and divisions
        if (d->reg % 8 >= 4) {
            clobber(d, RAX);
            clobber(d, RDX);
        } else if (d->reg % 8 >= 2) {
            clobber_other(d);
        }
        return;
    case 0xff:
        apply_indirect(d);
        return;
    default:
        return;
    }
}

static void apply_first_map(decoder *d) {
    unsigned in_opcode = extend(d, d->opcode, REX_B), row = d->opcode & ~7U;
    if (d->opcode < 0x40)
        apply_arithmetic(d);
    else if (row == 0x50)
        push(d, in_opcode);
    else if (row == 0x58)
        pop(d, in_opcode);
    else if (d->opcode >> 4 == 7)
        go_to_relative(d, RM_DO_BRANCH);
    else if (row == 0xb0 || row == 0xb8)
        emit(d, RM_DO_SET, in_opcode, rm_sum_of(RM_ZERO_REGISTER, d->immediate));
    else
        apply_other_opcode(d);
}

static void apply_second_map(decoder *d) {
    static const uint8_t vector_stores[] = {0x11, 0x29, 0x7f, 0xd6};
    static const uint8_t to_register[] = {0x2c, 0x2d, 0x50, 0xaf, 0xb6, 0xb7, 0xb8,
                                          0xbc, 0xbd, 0xbe, 0xbf, 0xc1, 0xd7};
    if (d->opcode >> 4 == 8) {
        go_to_relative(d, RM_DO_BRANCH);
    } else if (d->is_memory && memchr(vector_stores, (int)d->opcode, sizeof vector_stores)) {
        d->other.size = 8;
        clobber(d, RM_SCRATCH_REGISTER);
        set_other(d, RM_SCRATCH_REGISTER);
        d->other.number += 8;
        if (d->opcode != 0xd6)
            set_other(d, RM_SCRATCH_REGISTER);
    } else if (memchr(to_register, (int)d->opcode, sizeof to_register)) {
        clobber(d, d->reg);
    } else if (d->opcode >> 4 == 9 || (d->opcode == 0x7e && d->has_size_prefix)) { // setcc, movq
        clobber_other(d);
    }
}

static char form_of(const decoder *d) {
    if (d->map <= MAP_0F)
        return (d->map ? second_map : first_map)[d->opcode];
    if (d->map == MAP_0F38)
        return 'm';
    if (d->map == MAP_0F3A)
        return 'B';
    return 'x';
}

static rm_decoded decode(uint64_t address, const uint8_t *bytes) {
    decoder d = {.bytes = bytes};
    take_opcode(&d);
    char form = form_of(&d);
    if (form == 'x') {
        rm_emit_plain(&d.out, RM_DO_STOP, 0);
        return d.out;
    }
    if (form == 'm' || form == 'B' || form == 'Z')
        take_operands(&d);
    d.immediate = take_signed(&d, immediate_size(&d, form));
    d.end = address + d.out.size;
    d.other.number += d.is_relative ? d.end : 0;
    d.other.size = d.rex & REX_W || d.opcode == 0xff ? 8 : 4;
    if (d.map == MAP_0F)
        apply_second_map(&d);
    else if (!d.map && !d.is_vex)
        apply_first_map(&d);
    return d.out;
}

const rm_operation_decoder rm_x86_64_decoder = {
    .decode = decode,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .result = RAX,
    .stack_pointer = RSP,
    .swift_self = R13,
    .preserved = 1 << RBX | 1 << RSP | 1 << RBP | 0xf << R12,
};
