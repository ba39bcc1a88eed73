#pragma once

#include "plugin/command.h"

typedef struct class_listing {
    rm_class_summaries rows;
    bool shows_padding;
} class_listing;

// As text or JSON.
void print_listing(invocation *call, const class_listing *listing);
