// What one of Foundation's value objects stands for. A string's text is kept apart from this.
#pragma once

#include "runtime_model/base/bytes.h"

// How many of the bytes in a data object are read.
enum { RM_DATA_START = 32 };

typedef enum rm_object_value_kind {
    RM_NO_VALUE,
    RM_IS_BOOL,
    RM_IS_INTEGER,
    RM_IS_REAL,
    RM_IS_DATE,
    RM_IS_DATA,
    RM_IS_URL,
    RM_IS_COLLECTION,
} rm_object_value_kind;

typedef struct rm_object_value {
    rm_object_value_kind kind;
    const char *type; // of an integer or a real, in C's terms
    union {
        __int128 integer; // or a bool
        struct {
            double real; // a date is in seconds since 2001
            bool is_single;
        };
        struct {
            uint64_t count; // of bytes, elements or pairs
            bool has_pairs;
            rm_text start; // of data; none where its place is not known
        };
        struct {
            uint64_t string, base; // the objects that a URL is made of
            rm_text url;           // "page.html -- https://example.com/" where it has a base
        };
    };
} rm_object_value;
