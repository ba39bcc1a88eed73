#include "runtime_model/foundation/characters.h"

enum {
    // UTF-16 writes a code point above 0xffff as a high and a low surrogate, of 10 bits each.
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_CODE = 0x10000,
    REPLACEMENT_CHARACTER = 0xfffd,

    // In UTF-8, each byte after the first has this mark and 6 bits.
    CONTINUATION_MARK = 0x80,
    CONTINUATION_BITS = 6,
    MAX_UTF8_BYTES_PER_UNIT = 3,
};

static unsigned count_continuation_bytes(uint32_t code) {
    if (code < 0x80)
        return 0;
    if (code < 0x800)
        return 1;
    return code < 0x10000 ? 2 : 3;
}

// Returns the new end.
static char *append_utf8(char *end, uint32_t code) {
    static const uint8_t lead_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned continuations = count_continuation_bytes(code);
    for (unsigned i = continuations; i > 0; i--) {
        end[i] = (char)(CONTINUATION_MARK | rm_field(code, 0, CONTINUATION_BITS));
        code >>= CONTINUATION_BITS;
    }
    end[0] = (char)(lead_marks[continuations] | code);
    return end + 1 + continuations;
}

static bool is_surrogate(uint32_t unit, uint32_t first) {
    return unit >> SURROGATE_BITS == first >> SURROGATE_BITS;
}

static rm_text from_utf16(rm_arena *arena, const uint8_t *units, size_t count) {
    char *bytes = rm_alloc(arena, MAX_UTF8_BYTES_PER_UNIT * count + 1, 1);
    char *end = bytes;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = rm_u16(units + 2 * i);
        uint32_t next = i + 1 < count ? rm_u16(units + 2 * (i + 1)) : 0;
        if (is_surrogate(code, HIGH_SURROGATES) && is_surrogate(next, LOW_SURROGATES)) {
            uint32_t high = code - HIGH_SURROGATES;
            uint32_t low = next - LOW_SURROGATES;
            code = FIRST_PAIRED_CODE + (high << SURROGATE_BITS) + low;
            i++;
        } else if (is_surrogate(code, HIGH_SURROGATES) || is_surrogate(code, LOW_SURROGATES)) {
            code = REPLACEMENT_CHARACTER;
        }
        end = append_utf8(end, code);
    }
    return (rm_text){.bytes = bytes, .length = (size_t)(end - bytes)};
}

static uint64_t unit_size(rm_characters characters) {
    return characters.form == RM_UTF16 ? 2 : 1;
}

uint64_t rm_size_of_characters(rm_characters characters) {
    uint64_t length = rm_min(characters.length, RM_LONGEST_VALUE);
    return length * unit_size(characters) + characters.ends_with_nul;
}

size_t rm_wanted_of_characters(rm_characters characters) {
    if (characters.length > RM_MAX_TEXT_LENGTH)
        return RM_MAX_TEXT_LENGTH * unit_size(characters);
    return characters.length ? rm_size_of_characters(characters) : 0;
}

static bool is_ascii(const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bytes[i] > INT8_MAX)
            return false;
    return true;
}

bool rm_read_characters(rm_request *request, rm_characters characters, rm_text *text) {
    uint64_t address = characters.address;
    size_t count = rm_min(characters.length, RM_MAX_TEXT_LENGTH);
    size_t size = rm_wanted_of_characters(characters);
    uint8_t *bytes = rm_alloc(request->arena, size + 1, 1);
    if (size && !rm_read(request, address, size, "the string's characters", bytes))
        return false;
    if (characters.ends_with_nul && bytes[count])
        return rm_fail(request, RM_INVALID, address,
                       "the characters at " RM_ADDRESS " do not end where their length says",
                       address);
    if (characters.form == RM_ASCII && !is_ascii(bytes, count))
        return rm_fail(request, RM_UNSUPPORTED, address,
                       "the characters at " RM_ADDRESS " are in an unknown 8-bit encoding",
                       address);
    *text = characters.form == RM_UTF16 ? from_utf16(request->arena, bytes, count)
                                        : (rm_text){.bytes = (char *)bytes, .length = count};
    text->is_cut = count < characters.length;
    return true;
}
