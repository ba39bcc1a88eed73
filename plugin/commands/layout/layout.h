// The text of `isa layout`: a map of the bytes, and a table of the ivars.
#pragma once

#include "plugin/command.h"

void print_layout_text(invocation *call, const rm_layout_report *report);

// A stretch of the instance that the map draws with one character.
typedef struct map_span {
    uint64_t start, end;
    char mark;
} map_span;

// The spans are in order and cover the allocation.
void print_byte_map(invocation *call, const map_span *spans, size_t count);
