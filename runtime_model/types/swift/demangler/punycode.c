#include "runtime_model/types/swift/demangler/punycode.h"

// The RFC's parameters.
enum { BASE = 36, T_MIN = 1, T_MAX = 26, SKEW = 38, DAMP = 700, FIRST_BIAS = 72, FIRST_CODE = 128 };
// Swift moves the ASCII characters that a symbol cannot have up to here.
enum { ESCAPED_ASCII = 0xd800, LAST_CODE = 0x10ffff, LETTERS = 26 };

static uint64_t adapt(uint64_t delta, uint64_t count, bool is_first) {
    delta /= is_first ? DAMP : 2;
    delta += delta / count;
    uint64_t bias = 0;
    for (; delta > (BASE - T_MIN) * T_MAX / 2; bias += BASE)
        delta /= BASE - T_MIN;
    return bias + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

// A number of any length, whose last digit is below a threshold.
static bool take_delta(rm_text encoded, size_t *at, uint64_t bias, uint64_t *delta) {
    *delta = 0;
    for (uint64_t weight = 1, k = BASE; *at < encoded.length && weight <= UINT32_MAX; k += BASE) {
        char letter = encoded.bytes[(*at)++];
        bool is_small = letter >= 'a' && letter <= 'z';
        if (!is_small && (letter < 'A' || letter > 'J'))
            return false;
        uint64_t digit = (uint64_t)(is_small ? letter - 'a' : letter - 'A' + LETTERS);
        *delta += digit * weight;
        uint64_t threshold = k <= bias ? T_MIN : rm_min(k - bias, T_MAX);
        if (digit < threshold)
            return true;
        weight *= BASE - threshold;
    }
    return false;
}

static char *write_utf8(char *end, uint32_t code) {
    static const uint8_t first_bytes[] = {0, 0xc0, 0xe0, 0xf0};
    if (code - ESCAPED_ASCII < FIRST_CODE)
        code -= ESCAPED_ASCII;
    unsigned more = (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *end++ = (char)(first_bytes[more] | code >> 6 * more);
    while (more--)
        *end++ = (char)(0x80 | rm_field(code, 6 * more, 6));
    return end;
}

const char *rm_decode_punycode(rm_arena *arena, rm_text encoded) {
    // What is before the last delimiter is plain. The rest says what to insert, and where.
    size_t at = encoded.length;
    while (at && encoded.bytes[at - 1] != '_')
        at--;
    uint32_t *codes = rm_alloc(arena, encoded.length, sizeof *codes);
    size_t count = 0;
    for (; count + 1 < at; count++)
        codes[count] = (uint8_t)encoded.bytes[count];

    uint64_t code = FIRST_CODE, position = 0, bias = FIRST_BIAS;
    while (at < encoded.length) {
        uint64_t delta;
        if (!take_delta(encoded, &at, bias, &delta))
            return NULL;
        bias = adapt(delta, count + 1, position == 0);
        code += (position + delta) / (count + 1);
        position = (position + delta) % (count + 1);
        if (code > LAST_CODE)
            return NULL;
        memmove(codes + position + 1, codes + position, (count - position) * sizeof *codes);
        codes[position++] = (uint32_t)code;
        count++;
    }

    char *text = rm_alloc(arena, 4 * count + 1, 1);
    char *end = text;
    for (size_t i = 0; i < count; i++)
        end = write_utf8(end, codes[i]);
    return text;
}
