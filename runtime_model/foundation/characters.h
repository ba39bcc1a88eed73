// A string's characters, wherever its class keeps them.
#pragma once

#include "runtime_model/memory/memory.h"

// More than any process can address.
#define RM_LONGEST_VALUE (UINT64_C(1) << 48)

typedef enum rm_character_form {
    RM_UTF8,
    RM_UTF16,
    RM_ASCII, // other bytes are in an encoding that the system chooses, and are refused
} rm_character_form;

typedef struct rm_characters {
    uint64_t address;
    uint64_t length; // in bytes, or in UTF-16's units
    rm_character_form form;
    bool ends_with_nul; // after `length`; it is checked, unless the text is cut
} rm_characters;

// With any NUL. It saturates.
uint64_t rm_size_of_characters(rm_characters characters);
// The part of that which is read.
size_t rm_wanted_of_characters(rm_characters characters);
// As UTF-8, cut at RM_MAX_TEXT_LENGTH.
bool rm_read_characters(rm_request *request, rm_characters characters, rm_text *text);
