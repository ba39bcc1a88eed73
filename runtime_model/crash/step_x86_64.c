// What an x86_64 instruction may write, and how long it is, from the opcode maps of Intel's manual,
// volume 2, appendix A. It covers the general instructions, x87 and SSE2.
#include "runtime_model/crash/origins.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R11 = 11, R12 = 12 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MOST_PREFIXES = 14, VECTOR_SIZE = 16 };

// Each opcode's form, as a letter. These have a ModRM byte:
//
//   t  writes nothing           r  writes its register       m  writes its other operand
//   x  writes both              R, M, X  the same for bytes  g  a group, told apart by ModRM
//   v  writes no general register and no memory              s  may store a vector
//
// These have none: n writes nothing, a writes rax, o is special, and . is not read.
static const char one_byte_forms[] = "MmRraa..MmRraa..MmRraa..MmRraa.."  // 00
                                     "MmRraa..MmRraa..MmRraa..ttttnn.."  // 20
                                     "................oooooooooooooooo"  // 40
                                     "...r....oror....oooooooooooooooo"  // 60
                                     "gg.gttXxMmRr.r..o.......ao.n...."  // 80
                                     "....oooonnoooooooooooooooooooooo"  // a0
                                     "Mm.o..Mm.o..o...MmMm....ssssssss"  // c0
                                     "........oo.o........o.gg......gg"; // e0
static const char two_byte_forms[] = ".....o.....o.t..vsvsvvvstttttttt"  // 0f 00
                                     "........vsvsrrvv................"  // 0f 20
                                     "rrrrrrrrrrrrrrrrrvvvvvvvvvvvvvvv"  // 0f 40
                                     "vvvvvvvvvvvvvvvvvvvvvvv.......gs"  // 0f 60
                                     "ooooooooooooooooMMMMMMMMMMMMMMMM"  // 0f 80
                                     "...tmm.....mmm.rgg.m..rrr.gmrrrr"  // 0f a0
                                     "Xxv.vrvgoooooooovvvvvvsrvvvvvvvv"  // 0f c0
                                     "vvvvvvvsvvvvvvvvvvvvvvv.vvvvvvv."; // 0f e0

enum { TWO_BYTES = 0x100 }; // added to an opcode that follows 0x0f

typedef struct instruction {
    rm_origins *origins;
    const uint8_t *bytes;
    unsigned size; // so far
    unsigned opcode, rex, width;
    bool has_repeat_prefix, has_other_addresses; // of another segment or size

    // The operands that a ModRM byte names: a register, and another register or memory.
    unsigned reg, other;
    bool is_memory;
    rm_operand address;
    int64_t immediate;
} instruction;

static int64_t take_number(instruction *i, unsigned size) {
    uint64_t number = 0;
    memcpy(&number, i->bytes + i->size, size);
    i->size += size;
    return size ? rm_sign_extend(number, 8 * size) : 0;
}

static void take_opcode(instruction *i) {
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    i->width = 4;
    while (i->size < MOST_PREFIXES && memchr(prefixes, i->bytes[i->size], sizeof prefixes)) {
        uint8_t prefix = i->bytes[i->size++];
        if (prefix == 0x66)
            i->width = 2;
        i->has_repeat_prefix |= prefix == 0xf3;
        i->has_other_addresses |= prefix == 0x64 || prefix == 0x65 || prefix == 0x67;
    }
    if (i->bytes[i->size] >> 4 == 4)
        i->rex = i->bytes[i->size++];
    if (i->rex & REX_W)
        i->width = 8;
    i->opcode = i->bytes[i->size++];
    if (i->opcode == 0x0f)
        i->opcode = TWO_BYTES + i->bytes[i->size++];
}

static unsigned register_number(const instruction *i, unsigned low_bits, unsigned rex_bit) {
    return (low_bits & 7) + (i->rex & rex_bit ? 8 : 0);
}

static void take_modrm(instruction *i) {
    unsigned modrm = i->bytes[i->size++], mode = modrm >> 6;
    i->reg = register_number(i, modrm >> 3, REX_R);
    i->other = register_number(i, modrm, REX_B);
    i->is_memory = mode != 3;
    if (!i->is_memory)
        return;
    unsigned base = i->other;
    bool has_index = false;
    if (base % 8 == RSP) {
        unsigned sib = i->bytes[i->size++];
        base = register_number(i, sib, REX_B);
        has_index = register_number(i, sib >> 3, REX_X) != RSP;
    }
    bool has_base = mode != 0 || base % 8 != RBP;
    int64_t offset = take_number(i, mode == 2 || !has_base ? 4 : mode);
    if (has_base && !has_index && !i->has_other_addresses)
        i->address = (rm_operand){i->origins->registers[base], offset, base == RSP || base == RBP};
}

static unsigned immediate_size(const instruction *i) {
    static const uint16_t with_byte[] = {0x6a,  0x6b,  0x80,  0x83,  0xa8,  0xc0,  0xc1,
                                         0xc6,  0xeb,  0x170, 0x171, 0x172, 0x173, 0x1a4,
                                         0x1ac, 0x1ba, 0x1c2, 0x1c4, 0x1c5, 0x1c6};
    unsigned opcode = i->opcode, full = i->width == 2 ? 2 : 4;
    for (size_t n = 0; n < RM_COUNT_OF(with_byte); n++)
        if (opcode == with_byte[n])
            return 1;
    bool is_arithmetic = opcode < 0x40 && opcode % 8 >= 4;
    bool is_test = opcode >> 1 == 0xf6 >> 1 && i->reg % 8 < 2;
    if (is_arithmetic || is_test)
        return opcode % 2 ? full : 1;
    if (opcode >> 4 == 0x7 || opcode >> 4 == 0xb) // a short branch, or mov
        return opcode >= 0xb8 ? i->width : 1;
    if (opcode == 0xe8 || opcode == 0xe9 || opcode >> 4 == 0x18)
        return 4;
    bool is_full =
        opcode == 0x68 || opcode == 0x69 || opcode == 0x81 || opcode == 0xa9 || opcode == 0xc7;
    return is_full ? full : 0;
}

static void overwrite(instruction *i, unsigned number) {
    i->origins->registers[number] = RM_NO_ORIGIN;
}

static void set_register(instruction *i, unsigned number, rm_origin origin) {
    bool is_high_byte = i->width == 1 && !i->rex && number >= RSP; // ah, ch, dh or bh
    i->origins->registers[is_high_byte ? number - RSP : number] =
        i->width == 8 ? origin : RM_NO_ORIGIN;
}

static rm_origin get_other(const instruction *i) {
    return i->is_memory ? rm_load_origin(i->origins, i->address) : i->origins->registers[i->other];
}

static void set_other(instruction *i, rm_origin origin) {
    if (i->is_memory)
        rm_store_origin(i->origins, i->address, i->width, origin);
    else
        set_register(i, i->other, origin);
}

static void push(instruction *i, rm_origin origin) {
    rm_origin *top = &i->origins->registers[RSP];
    *top = rm_origin_plus(*top, -8);
    rm_store_origin(i->origins, (rm_operand){*top, 0, true}, 8, origin);
}

static void pop(instruction *i, unsigned number) {
    rm_origin *top = &i->origins->registers[RSP];
    rm_origin origin = rm_load_origin(i->origins, (rm_operand){*top, 0, true});
    *top = rm_origin_plus(*top, 8);
    i->origins->registers[number] = origin;
}

static void apply_arithmetic(instruction *i) {
    enum { ADD = 0, SUB = 5, CMP = 7 };
    unsigned operation = i->reg % 8;
    if (operation == ADD || operation == SUB)
        set_other(i, rm_origin_plus(get_other(i), operation == ADD ? i->immediate : -i->immediate));
    else if (operation != CMP)
        set_other(i, RM_NO_ORIGIN);
}

static rm_step_kind apply_group(instruction *i) {
    enum { NOT = 2, MUL = 4 };             // of 0xf6 and 0xf7
    enum { CALL = 2, JUMP = 4, PUSH = 6 }; // of 0xff
    enum { BIT_TEST = 4 };                 // of 0x0f 0xba
    unsigned operation = i->reg % 8;
    if (i->opcode == 0x80 || i->opcode == 0xf6 || i->opcode == 0xfe || i->opcode == 0x1b0)
        i->width = 1;
    switch (i->opcode) {
    case 0x80:
    case 0x81:
    case 0x83:
        apply_arithmetic(i);
        return RM_STEP_NEXT;
    case 0xf6:
    case 0xf7:
        if (operation >= MUL)
            i->origins->registers[RAX] = i->origins->registers[RDX] = RM_NO_ORIGIN;
        else if (operation >= NOT)
            set_other(i, RM_NO_ORIGIN);
        return RM_STEP_NEXT;
    case 0xfe:
    case 0xff:
        if (operation == PUSH)
            push(i, get_other(i));
        else if (operation < CALL)
            set_other(i, RM_NO_ORIGIN);
        else if (operation == CALL)
            return RM_STEP_CALL;
        else
            return operation == JUMP ? RM_STEP_INDIRECT_JUMP : RM_STEP_UNREAD;
        return RM_STEP_NEXT;
    case 0x17e: // movq, which with this prefix loads a vector
        if (i->width == 2)
            i->width = 4;
        if (!i->has_repeat_prefix)
            set_other(i, RM_NO_ORIGIN);
        return RM_STEP_NEXT;
    case 0x1ba:
        if (operation != BIT_TEST)
            set_other(i, RM_NO_ORIGIN);
        return RM_STEP_NEXT;
    default: // cmpxchg and cmpxchg16b
        if (i->opcode == 0x1c7) {
            i->width = VECTOR_SIZE;
            overwrite(i, RDX);
        }
        set_other(i, RM_NO_ORIGIN);
        overwrite(i, RAX);
        return RM_STEP_NEXT;
    }
}

static rm_step_kind apply_by_row(instruction *i) {
    rm_origin *registers = i->origins->registers;
    unsigned in_opcode = register_number(i, i->opcode, REX_B);
    switch (i->opcode & ~7U) {
    case 0x50:
        push(i, registers[in_opcode]);
        return i->width == 2 ? RM_STEP_UNREAD : RM_STEP_NEXT;
    case 0x58:
        pop(i, in_opcode);
        return i->width == 2 ? RM_STEP_UNREAD : RM_STEP_NEXT;
    case 0x90: // nop, unless it is an exchange with r8
        return in_opcode == RAX ? RM_STEP_NEXT : RM_STEP_UNREAD;
    case 0xa0: // instructions on strings
    case 0xa8:
        registers[RAX] = registers[RCX] = registers[RSI] = registers[RDI] = RM_NO_ORIGIN;
        return RM_STEP_NEXT;
    case 0xb0: // mov, of a byte and of more
        i->width = 1;
        set_register(i, in_opcode, RM_NO_ORIGIN);
        return RM_STEP_NEXT;
    case 0xb8:
    case 0x1c8: // bswap
        overwrite(i, in_opcode);
        return RM_STEP_NEXT;
    default:
        return RM_STEP_BRANCH;
    }
}

static rm_step_kind apply_special(instruction *i) {
    rm_origin *registers = i->origins->registers;
    switch (i->opcode) {
    case 0x68:
    case 0x6a:
        push(i, RM_NO_ORIGIN);
        return RM_STEP_NEXT;
    case 0x99: // cqo
        overwrite(i, RDX);
        return RM_STEP_NEXT;
    case 0xc9: // leave
        registers[RSP] = registers[RBP];
        pop(i, RBP);
        return RM_STEP_NEXT;
    case 0x105: // syscall
        registers[RAX] = registers[RCX] = registers[RDX] = registers[R11] = RM_NO_ORIGIN;
        return RM_STEP_NEXT;
    case 0xe8:
        return RM_STEP_CALL;
    case 0xe9:
    case 0xeb:
        return RM_STEP_JUMP;
    case 0xc3: // ret, int3, hlt and ud2
    case 0xcc:
    case 0xf4:
    case 0x10b:
        return RM_STEP_END;
    default:
        return apply_by_row(i);
    }
}

// What a mov or a lea writes.
static rm_origin result_of(const instruction *i) {
    if (i->opcode == 0x89)
        return i->origins->registers[i->reg];
    if (i->opcode == 0x8d)
        return rm_origin_plus(i->address.base, i->address.offset);
    return i->opcode == 0x8b ? get_other(i) : RM_NO_ORIGIN;
}

static rm_step_kind apply(instruction *i, char form) {
    if (form == 'g')
        return apply_group(i);
    if (form == 'o')
        return apply_special(i);
    if (strchr("RMX", form))
        i->width = 1;
    rm_origin result = result_of(i);
    if (strchr("mMxX", form))
        set_other(i, result);
    if (strchr("rRxX", form))
        set_register(i, i->reg, result);
    if (form == 's' && i->is_memory)
        rm_store_origin(i->origins, i->address, VECTOR_SIZE, RM_NO_ORIGIN);
    bool may_store_x87_status = i->opcode == 0xdf;
    if (form == 'a' || may_store_x87_status)
        overwrite(i, RAX);
    return form == '.' ? RM_STEP_UNREAD : RM_STEP_NEXT;
}

static rm_step step(rm_origins *origins, const uint8_t *bytes) {
    instruction i = {.origins = origins, .bytes = bytes};
    take_opcode(&i);
    char form = (i.opcode < TWO_BYTES ? one_byte_forms : two_byte_forms)[i.opcode % TWO_BYTES];
    if (!strchr("nao.", form))
        take_modrm(&i);
    i.immediate = take_number(&i, immediate_size(&i));
    rm_step_kind kind = apply(&i, form);
    bool has_target = kind == RM_STEP_BRANCH || kind == RM_STEP_JUMP;
    return (rm_step){kind, i.size, has_target ? i.size + i.immediate : 0};
}

_Static_assert(sizeof one_byte_forms == 257 && sizeof two_byte_forms == 257, "one for each opcode");

const rm_instruction_set rm_x86_64_instructions = {
    .step = step,
    .register_names = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10",
                       "r11", "r12", "r13", "r14", "r15"},
    .arguments = {RDI, RSI, RDX},
    .stack_pointer = RSP,
    .preserved = 1 << RBX | 1 << RSP | 1 << RBP | 0xf << R12,
    .return_address_size = 8,
};
