#include "plugin/output/output.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void output_append(output *out, const char *bytes, size_t length) {
    while (out->bytes.capacity - out->bytes.count <= length)
        out->bytes.items = rm_grow(out->arena, out->bytes.items, &out->bytes.capacity, 1);
    memcpy(out->bytes.items + out->bytes.count, bytes, length);
    out->bytes.count += length;
}

void output_append_string(output *out, const char *string) {
    output_append(out, string, strlen(string));
}

const char *output_string(output *out) {
    output_append(out, "", 1);
    out->bytes.count--;
    return out->bytes.items;
}

// The bytes in the UTF-8 sequence that starts with `lead`; 0 when none starts so.
static size_t sequence_length(uint8_t lead) {
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4)
        return 0;
    if (lead < 0xe0)
        return 2;
    return lead < 0xf0 ? 3 : 4;
}

character next_character(const char *bytes, size_t length) {
    // By the length of a sequence. A smaller code has a shorter encoding, and is invalid here.
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)bytes[0];
    character invalid = {.code = lead, .length = 1};
    size_t size = sequence_length(lead);
    if (size == 0 || size > length)
        return invalid;
    uint32_t code = size == 1 ? lead : lead & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if (((uint8_t)bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | ((uint8_t)bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < smallest[size] || code > 0x10ffff || is_surrogate)
        return invalid;
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    // Separators of lines, and the marks that change the direction of text.
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
                      code == 0x61c || code == 0x200e || code == 0x200f;
    return (character){code, size, true, !is_control && !moves_text};
}

size_t plain_prefix(const char *bytes, size_t length) {
    size_t count = 0;
    while (count < length && bytes[count] >= ' ' && bytes[count] <= '~' && bytes[count] != '"' &&
           bytes[count] != '\\')
        count++;
    return count;
}

const char *format_real(rm_arena *arena, double value, bool is_single) {
    if (isnan(value))
        return "nan";
    if (isinf(value))
        return value < 0 ? "-inf" : "inf";
    // The fewest digits that read back as the same number.
    char digits[40];
    for (int precision = is_single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if ((is_single ? strtof(digits, NULL) : strtod(digits, NULL)) == value)
            break;
    }
    // LLDB adopts the user's locale, whose decimal point may be anything.
    size_t point = strspn(digits, "0123456789+-e");
    if (!digits[point])
        return rm_copy_string(arena, digits, point);
    return rm_format(arena, "%.*s.%s", (int)point, digits,
                     digits + point + strcspn(digits + point, "0123456789"));
}

const char *format_integer(rm_arena *arena, __int128 value, bool is_signed) {
    char digits[41], *end = digits + sizeof digits, *start = end;
    bool is_negative = is_signed && value < 0;
    unsigned __int128 rest = is_negative ? -(unsigned __int128)value : (unsigned __int128)value;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (is_negative)
        *--start = '-';
    return rm_copy_string(arena, start, (size_t)(end - start));
}

const char *format_bytes(rm_arena *arena, const uint8_t *bytes, size_t count, bool spaced) {
    char *text = rm_alloc(arena, 3 * count + 1, 1), *end = text;
    for (size_t i = 0; i < count; i++) {
        if (spaced && i > 0)
            *end++ = ' ';
        *end++ = "0123456789abcdef"[bytes[i] >> 4];
        *end++ = "0123456789abcdef"[bytes[i] & 0xf];
    }
    return text;
}
