#pragma once

#include "plugin/command.h"

typedef struct class_row {
    uint64_t address;
    const char *name, *runtime_name; // as in rm_class
    const char *superclass, *module;
    uint64_t instance_size, padding;
    bool has_size, has_padding, is_realized, is_provisional, is_disowned, is_stub;
} class_row;

typedef struct class_listing {
    RM_ARRAY(class_row) rows;
    bool shows_padding;
} class_listing;

// As text or JSON.
void print_listing(invocation *call, const class_listing *listing);
