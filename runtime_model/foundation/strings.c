// String literals, and the tagged pointers that may hold or lead to a string.
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/foundation/string_layouts.h"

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

    // A tagged constant string holds its address without the low bits, which are zero.
    TAGGED_ADDRESS_SHIFT = 3,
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

static bool read_constant_string(rm_request *request, uint64_t address, rm_text *text) {
    uint8_t header[RM_CFSTRING_SIZE];
    if (!rm_read(request, address, sizeof header, "the constant string", header))
        return false;
    uint32_t flags = rm_u32(header + RM_CFSTRING_FLAGS);
    if (flags != RM_CFSTRING_8_BIT && flags != RM_CFSTRING_UTF16)
        return rm_fail(request, RM_INVALID, address,
                       "the constant string at " RM_ADDRESS " has unknown flags 0x%x", address,
                       flags);
    uint64_t length = rm_u64(header + RM_CFSTRING_LENGTH);
    size_t count = rm_min(length, RM_MAX_TEXT_LENGTH);
    size_t size = flags == RM_CFSTRING_UTF16 ? 2 * count : count;
    uint8_t *characters = rm_alloc(request->arena, size + 1, 1);
    uint64_t start = rm_strip(request, rm_u64(header + RM_CFSTRING_CHARACTERS));
    if (!rm_read(request, start, size, "the string's characters", characters))
        return false;
    *text = flags == RM_CFSTRING_UTF16 ? from_utf16(request->arena, characters, count)
                                       : (rm_text){.bytes = (char *)characters, .length = count};
    text->is_cut = count < length;
    return true;
}

static bool is_constant_string(rm_request *request, const rm_class *cls) {
    (void)request;
    return strcmp(cls->name, "__NSCFConstantString") == 0;
}

static rm_retain_count count_constant_string(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("a constant string is immortal, and has no count");
}

static bool read_string_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    static const rm_fixed_field header[] = {
        {"flags", "I", RM_CFSTRING_FLAGS, 4},
        {"characters", "r^v", RM_CFSTRING_CHARACTERS, 8},
        {"length", "q", RM_CFSTRING_LENGTH, 8},
    };
    *fields = (rm_fields){
        .layout = rm_layout_of_fields(request->arena, object->cls, header, RM_COUNT_OF(header)),
        .cls = object->cls,
        .size = RM_CFSTRING_SIZE};
    return true;
}

static bool summarize_constant_string(rm_request *request, const rm_object *object,
                                      rm_summary *summary) {
    return read_constant_string(request, object->address, &summary->text);
}

const rm_decoder rm_constant_string_decoder = {
    .trait = "constant",
    .is_constant = true,
    .has_hidden_fields = true,
    .claims = is_constant_string,
    .count = count_constant_string,
    .read_fields = read_string_fields,
    .summarize = summarize_constant_string,
};

static rm_retain_count count_tagged_pointer(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("a tagged pointer has no retain count");
}

static bool summarize_tagged_pointer(rm_request *request, const rm_object *object,
                                     rm_summary *summary) {
    const rm_tagged *tagged = &object->tagged;
    if (tagged->tag == RM_TAG_CONSTANT_STRING && tagged->scheme->unobfuscated)
        return read_constant_string(request, tagged->payload << TAGGED_ADDRESS_SHIFT,
                                    &summary->text);
    if (tagged->tag == RM_TAG_STRING && tagged->value.is_known) {
        size_t length = strlen(tagged->value.text);
        summary->text =
            (rm_text){rm_copy_string(request->arena, tagged->value.text, length), length, false};
    }
    return true;
}

const rm_decoder rm_tagged_pointer_decoder = {.count = count_tagged_pointer,
                                              .summarize = summarize_tagged_pointer};
