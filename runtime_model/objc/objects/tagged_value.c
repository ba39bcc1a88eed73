#include "runtime_model/objc/objects/tagged_value.h"

#include "runtime_model/memory/memory.h"

#include <stdio.h>
#include <time.h>

static bool decode_number(uint64_t payload, rm_tagged_value *value) {
    static const struct {
        const char *name;
        unsigned bits;
    } types[] = {{"char", 8},  {"short", 16}, {"int", 32},
                 {"long", 56}, {"float", 56}, {"double", 56}};
    uint64_t code = payload & 0xf;
    if (code >= RM_COUNT_OF(types))
        return false;
    value->type = types[code].name;
    value->number = rm_sign_extend(payload >> 4, 56);
    return value->number == rm_sign_extend(payload >> 4, types[code].bits);
}

static bool decode_string(uint64_t payload, rm_tagged_value *value) {
    static const char alphabet[] =
        "eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX";
    unsigned length = payload & 0xf;
    if (length > 11)
        return false;
    unsigned width = length < 8 ? 8 : length < 10 ? 6 : 5;
    uint64_t codes = payload >> 4;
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
static bool decode_date(uint64_t payload, rm_tagged_value *value) {
    enum { EXPONENT_BIAS = 0x3ef, SECONDS_FROM_1970_TO_2001 = 978307200 };
    if (payload != 0 && payload != rm_field(UINT64_MAX, 0, 60)) { // these two are 0 and -0
        uint64_t exponent = (uint64_t)(rm_sign_extend(payload >> 52, 7) + EXPONENT_BIAS);
        uint64_t bits = payload >> 59 << 63 | exponent << 52 | rm_field(payload, 0, 52);
        memcpy(&value->seconds, &bits, sizeof bits);
    }
    time_t whole = (time_t)value->seconds;
    whole += SECONDS_FROM_1970_TO_2001 - ((double)whole > value->seconds);
    struct tm parts;
    if (!gmtime_r(&whole, &parts))
        return false;
    value->type = "date";
    return snprintf(value->text, sizeof value->text, "%04d-%02d-%02dT%02d:%02d:%02dZ",
                    parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour,
                    parts.tm_min, parts.tm_sec) < (int)sizeof value->text;
}

static bool decode_index_path(uint64_t payload, rm_tagged_value *value) {
    unsigned length = (unsigned)rm_field(payload, 3, 3);
    if ((payload & 7) != 6 || length > 4 || payload >> (8 + 13 * length))
        return false;
    size_t used = 0;
    for (unsigned i = 0; i < length; i++)
        used += (size_t)snprintf(value->text + used, sizeof value->text - used, "%s%" PRIu64,
                                 i ? " - " : "", rm_field(payload, 8 + 13 * i, 13));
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
