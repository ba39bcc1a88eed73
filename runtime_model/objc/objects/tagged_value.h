// What Foundation puts in a tagged pointer's payload. Foundation is closed: these are the encodings
// that LLDB's data formatters read, checked against published captures.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RM_TAG_STRING = 2,
    RM_TAG_NUMBER = 3,
    RM_TAG_INDEX_PATH = 4,
    RM_TAG_DATE = 6,
    RM_TAG_CONSTANT_STRING = 136, // the payload leads to a constant string in an image
};

typedef struct rm_tagged_value {
    bool is_known; // false for another tag, or for a payload that breaks the encoding
    unsigned tag;
    const char *type; // "int", "double", "string", "date", "index path"
    int64_t number;
    double seconds; // since 2001, for a date
    char text[40];  // the characters of a string, an ISO 8601 date, or "1 - 3"
} rm_tagged_value;

enum { RM_DECODED_TAG_COUNT = 4 };

typedef struct rm_tagged_values {
    rm_tagged_value items[RM_DECODED_TAG_COUNT];
    size_t count;
} rm_tagged_values;

rm_tagged_value rm_decode_payload(unsigned tag, uint64_t payload);
// For a payload whose tag is unknown: its value in each encoding that it fits.
rm_tagged_values rm_decode_under_every_tag(uint64_t payload);
// The name that objc4 reserves the tag for, or null.
const char *rm_tag_name(unsigned tag);
