#include "runtime_model/objc/objects/tagged_value.h"

#include "runtime_model/base/date.h"
#include "runtime_model/memory/memory.h"

#include <stdio.h>

// The payload of a number starts with its type, and that of a string with its length.
enum { HEADER_BITS = 4, VALUE_BITS = 56 };

static bool decode_number(uint64_t payload, rm_tagged_value *value) {
    static const struct {
        const char *name;
        unsigned bits;
    } types[] = {{"char", 8},  {"short", 16}, {"int", 32},
                 {"long", 56}, {"float", 56}, {"double", 56}};
    uint64_t code = rm_field(payload, 0, HEADER_BITS);
    if (code >= RM_COUNT_OF(types))
        return false;
    value->type = types[code].name;
    value->number = rm_sign_extend(payload >> HEADER_BITS, VALUE_BITS);
    return value->number == rm_sign_extend(payload >> HEADER_BITS, types[code].bits);
}

// Up to 7 characters are stored as ASCII. More are indexes in an alphabet, last character first.
static unsigned bits_per_character(unsigned length) {
    if (length <= 7)
        return 8;
    return length <= 9 ? 6 : 5;
}

static bool decode_string(uint64_t payload, rm_tagged_value *value) {
    static const char alphabet[] =
        "eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX";
    enum { LONGEST_STRING = 11 };
    unsigned length = (unsigned)rm_field(payload, 0, HEADER_BITS);
    if (length > LONGEST_STRING)
        return false;
    unsigned width = bits_per_character(length);
    uint64_t codes = payload >> HEADER_BITS;
    for (unsigned i = 0; i < length; i++, codes >>= width) {
        uint64_t code = rm_field(codes, 0, width);
        if (width < 8)
            value->text[length - 1 - i] = alphabet[code];
        else if (code > 0 && code < 0x80)
            value->text[i] = (char)code;
        else
            return false;
    }
    value->type = "string";
    return codes == 0;
}

// A double whose exponent is cut to 7 bits (Foundation 1600: macOS 10.15 and iOS 13).
static double expand_double(uint64_t payload) {
    enum { FRACTION_BITS = 52, EXPONENT_BITS = 7, SIGN_BIT = 59, EXPONENT_BIAS = 0x3ef };
    const uint64_t minus_zero = rm_field(UINT64_MAX, 0, SIGN_BIT + 1);
    if (payload == 0 || payload == minus_zero)
        return 0;
    uint64_t fraction = rm_field(payload, 0, FRACTION_BITS);
    int64_t exponent = rm_sign_extend(payload >> FRACTION_BITS, EXPONENT_BITS) + EXPONENT_BIAS;
    uint64_t sign = payload >> SIGN_BIT;
    uint64_t bits = (sign << 63) | ((uint64_t)exponent << FRACTION_BITS) | fraction;
    double expanded;
    memcpy(&expanded, &bits, sizeof bits);
    return expanded;
}

static bool decode_date(uint64_t payload, rm_tagged_value *value) {
    value->seconds = expand_double(payload);
    value->type = "date";
    return rm_spell_date(value->seconds, value->text, sizeof value->text);
}

// From bit 0: a marker, the number of indexes, two unused bits, then the indexes.
static bool decode_index_path(uint64_t payload, rm_tagged_value *value) {
    enum { MARKER = 6, MARKER_BITS = 3, LENGTH_BITS = 3, LONGEST_PATH = 4 };
    enum { FIRST_INDEX_BIT = 8, INDEX_BITS = 13 };
    unsigned length = (unsigned)rm_field(payload, MARKER_BITS, LENGTH_BITS);
    if (rm_field(payload, 0, MARKER_BITS) != MARKER || length > LONGEST_PATH)
        return false;
    uint64_t indexes = payload >> FIRST_INDEX_BIT;
    if (indexes >> (INDEX_BITS * length) != 0)
        return false;
    size_t used = 0;
    for (unsigned i = 0; i < length; i++) {
        uint64_t index = rm_field(indexes, INDEX_BITS * i, INDEX_BITS);
        used += (size_t)snprintf(value->text + used, sizeof value->text - used, "%s%" PRIu64,
                                 i ? " - " : "", index);
    }
    value->type = "index path";
    return true;
}

static const struct {
    unsigned tag;
    bool (*decode)(uint64_t payload, rm_tagged_value *value);
} encodings[RM_DECODED_TAG_COUNT] = {
    {RM_TAG_NUMBER, decode_number},
    {RM_TAG_STRING, decode_string},
    {RM_TAG_INDEX_PATH, decode_index_path},
    {RM_TAG_DATE, decode_date},
};

rm_tagged_value rm_decode_payload(unsigned tag, uint64_t payload) {
    rm_tagged_value value = {.tag = tag};
    for (size_t i = 0; i < RM_COUNT_OF(encodings); i++)
        if (encodings[i].tag == tag)
            value.is_known = encodings[i].decode(payload, &value);
    return value;
}

rm_tagged_values rm_decode_under_every_tag(uint64_t payload) {
    rm_tagged_values values = {0};
    for (size_t i = 0; i < RM_COUNT_OF(encodings); i++) {
        rm_tagged_value value = rm_decode_payload(encodings[i].tag, payload);
        if (value.is_known)
            values.items[values.count++] = value;
    }
    return values;
}

const char *rm_tag_name(unsigned tag) {
    static const char *const names[] = {
        [0] = "NSAtom",
        [RM_TAG_STRING] = "NSString",
        [RM_TAG_NUMBER] = "NSNumber",
        [RM_TAG_INDEX_PATH] = "NSIndexPath",
        [5] = "NSManagedObjectID",
        [RM_TAG_DATE] = "NSDate",
        [16] = "NSColor",
        [17] = "UIColor",
        [18] = "CGColor",
        [19] = "NSIndexSet",
        [20] = "NSMethodSignature",
        [21] = "UTTypeRecord",
        [26] = "CGRegion",
        [RM_TAG_CONSTANT_STRING] = "constant CFString",
    };
    return tag < RM_COUNT_OF(names) ? names[tag] : NULL;
}
