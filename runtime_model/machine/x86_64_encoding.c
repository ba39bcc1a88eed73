#include "runtime_model/machine/x86_64_encoding.h"

#include "runtime_model/base/base.h"

#include <string.h>

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MOST_PREFIXES = 14 };

// The general instructions, x87, SSE and AVX2.
static const char forms[] = "MgRgaa..MmRraa..MmRraa..MmRraa.."  // 00
                            "MgRgaa..MmRraa..MgRgaa..ttttnn.."  // 20
                            "................oooooooooooooooo"  // 40
                            "...g....oror....oooooooooooooooo"  // 60
                            "Gg.gttXgMgRg.g..ooooooooao.n..na"  // 80
                            "....oooonnoooooooooooooooooooooo"  // a0
                            "Mmoo..Gg.o..o...MmMm....gggggggg"  // c0
                            "........oo.o........onGgnn..nnGg"  // e0
                            ".g...o.....o.t..vsvsvvvsttttttgt"  // 0f 00
                            "........vsvsrrvv.o.............."  // 0f 20
                            "rrrrrrrrrrrrrrrrrvvvvvvvvvvvvvvv"  // 0f 40
                            "vvvvvvvvvvvvvvvvvvvvvvvn....vvgs"  // 0f 60
                            "ooooooooooooooooMMMMMMMMMMMMMMMM"  // 0f 80
                            "..otmm.....mmmgrGg.m..rrr.gmrrrr"  // 0f a0
                            "Xxvmvrvgoooooooovvvvvvsrvvvvvvvv"  // 0f c0
                            "vvvvvvvsvvvvvvvvvvvvvvv.vvvvvvv."; // 0f e0
_Static_assert(sizeof forms == MAP_0F38 + 1, "one for each opcode");

typedef struct parser {
    const uint8_t *bytes;
    rm_x86_encoding parts;
    unsigned rex;
    bool is_vex, is_relative;
    bool has_other_addresses; // of another segment or size
} parser;

static unsigned take_byte(parser *p) {
    return p->bytes[p->parts.size++];
}

static uint64_t take_signed(parser *p, unsigned size) {
    uint64_t number = 0;
    memcpy(&number, p->bytes + p->parts.size, size);
    p->parts.size += size;
    return size ? (uint64_t)rm_sign_extend(number, 8 * size) : 0;
}

static unsigned register_number(const parser *p, unsigned low_bits, unsigned rex_bit) {
    return (low_bits & 7) + (p->rex & rex_bit ? 8 : 0);
}

static void take_prefixes(parser *p) {
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    rm_x86_encoding *parts = &p->parts;
    while (parts->size < MOST_PREFIXES &&
           memchr(prefixes, p->bytes[parts->size], sizeof prefixes)) {
        unsigned prefix = take_byte(p);
        if (prefix == 0x66)
            parts->width = 2;
        if (prefix >= 0xf2 || (prefix == 0x66 && !parts->selector))
            parts->selector = prefix;
        parts->is_locked |= prefix == 0xf0;
        p->has_other_addresses |= prefix == 0x64 || prefix == 0x65 || prefix == 0x67;
    }
    parts->has_rex = p->bytes[parts->size] >> 4 == 4;
    if (parts->has_rex)
        p->rex = take_byte(p);
}

// Returns the map. The numbers of registers are stored inverted.
static unsigned take_vex(parser *p, bool is_long) {
    static const uint8_t selectors[] = {0, 0x66, 0xf3, 0xf2};
    unsigned first = take_byte(p), last = is_long ? take_byte(p) : first;
    p->is_vex = true;
    p->rex = ~first >> 5 & (is_long ? REX_R | REX_X | REX_B : REX_R);
    p->rex |= is_long && last >> 7 ? REX_W : 0;
    p->parts.vex_source = ~last >> 3 & 15;
    p->parts.vector_width = last & 4 ? 32 : 16;
    p->parts.selector = selectors[last & 3];
    return is_long ? (first & 31) * MAP_0F : MAP_0F;
}

static unsigned take_opcode(parser *p) {
    unsigned byte = take_byte(p), map = 0;
    if (byte == 0xc4 || byte == 0xc5) {
        map = take_vex(p, byte == 0xc4);
        byte = take_byte(p);
    } else if (byte == 0x0f) {
        byte = take_byte(p);
        map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (map != MAP_0F)
            byte = take_byte(p);
    }
    return map + byte;
}

static char form_of(const parser *p) {
    unsigned opcode = p->parts.opcode;
    if (opcode >= MAP_0F38)
        return opcode < MAP_0F3A + 0x100 ? 'g' : '.';
    // With VEX, the rows of general instructions are those of AVX-512's masks.
    bool is_general = opcode < 0x110 || (opcode >= 0x130 && opcode < 0x150) ||
                      (opcode >= 0x180 && opcode < 0x1c2);
    if (p->is_vex && is_general)
        return '.';
    return forms[opcode];
}

static void take_modrm(parser *p) {
    rm_x86_encoding *parts = &p->parts;
    unsigned modrm = take_byte(p), mode = modrm >> 6;
    parts->group = modrm >> 3 & 7;
    parts->reg = register_number(p, parts->group, REX_R);
    parts->other = plus(register_number(p, modrm, REX_B), 0);
    parts->is_memory = mode != 3;
    if (!parts->is_memory)
        return;
    bool has_sib = parts->other.base % 8 == RSP;
    if (has_sib) {
        unsigned sib = take_byte(p), index = register_number(p, sib >> 3, REX_X);
        parts->other.base = register_number(p, sib, REX_B);
        parts->other.index = index == RSP ? RM_ZERO_REGISTER : index;
        parts->is_scaled = sib >> 6;
    }
    bool has_base = mode != 0 || parts->other.base % 8 != RBP;
    if (!has_base)
        parts->other.base = RM_ZERO_REGISTER;
    if (p->has_other_addresses)
        parts->other.index = RM_UNKNOWN_REGISTER;
    p->is_relative = !has_base && !has_sib;
    parts->other.number = take_signed(p, mode == 2 || !has_base ? 4 : mode);
}

static unsigned immediate_size(const rm_x86_encoding *parts) {
    static const uint16_t with_byte[] = {0x6a,  0x6b,  0x80,  0x83,  0xa8,  0xc0,  0xc1,
                                         0xc6,  0xeb,  0x170, 0x171, 0x172, 0x173, 0x1a4,
                                         0x1ac, 0x1ba, 0x1c2, 0x1c4, 0x1c5, 0x1c6};
    unsigned opcode = parts->opcode, full = parts->width == 2 ? 2 : 4;
    for (size_t i = 0; i < RM_COUNT_OF(with_byte); i++)
        if (opcode == with_byte[i])
            return 1;
    bool is_arithmetic = opcode < 0x40 && opcode % 8 >= 4;
    bool is_test = (opcode == 0xf6 || opcode == 0xf7) && parts->group < 2;
    if (is_arithmetic || is_test)
        return opcode % 2 ? full : 1;
    if (opcode >> 4 == 0x7 || opcode >> 4 == 0xb) // a short branch, or mov
        return opcode >= 0xb8 ? parts->width : 1;
    if (opcode == 0xe8 || opcode == 0xe9 || opcode >> 4 == 0x18)
        return 4;
    if (opcode == 0x68 || opcode == 0x69 || opcode == 0x81 || opcode == 0xa9 || opcode == 0xc7)
        return full;
    return opcode == 0xc2 ? 2 : opcode >= MAP_0F3A;
}

rm_x86_encoding rm_split_x86_instruction(uint64_t address, const uint8_t *bytes) {
    parser p = {bytes, .parts = {.width = 4, .vector_width = 16, .vex_source = RM_ZERO_REGISTER}};
    rm_x86_encoding *parts = &p.parts;
    take_prefixes(&p);
    parts->opcode = take_opcode(&p);
    parts->form = form_of(&p);
    if (p.rex & REX_W)
        parts->width = 8;
    if (strchr("RMXG", parts->form))
        parts->width = 1;
    if (strchr("nao.", parts->form))
        parts->reg = register_number(&p, parts->opcode, REX_B);
    else
        take_modrm(&p);
    parts->immediate = take_signed(&p, immediate_size(parts));
    if (p.is_relative)
        parts->other.number += address + parts->size;
    return *parts;
}
