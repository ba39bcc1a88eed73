// Tagged pointer schemes, from objc4's objc-internal.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct rm_tag_form {
    uint64_t mask;
    unsigned slot_shift;
    uint64_t slot_mask;
    unsigned payload_lshift, payload_rshift;
} rm_tag_form;

typedef struct rm_tag_scheme {
    const char *name;
    rm_tag_form basic, extended;
    unsigned tag_shift;
    bool is_permuted;      // basic tags are shuffled at each launch
    uint64_t unobfuscated; // a pointer with all these bits set is stored plain
} rm_tag_scheme;

enum { RM_TAG_SCHEME_COUNT = 3 };
extern const rm_tag_scheme rm_tag_schemes[RM_TAG_SCHEME_COUNT];
