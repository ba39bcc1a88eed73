// The isa word: its bits, its fields and the way to its class.
#pragma once

#include "plugin/command.h"

// The word, the diagram and the table of fields.
void print_isa(invocation *call, const rm_isa *isa);
// "isa & 0x... = isa >> 3 << 20 >> 17 = 0x..."
const char *describe_class_arithmetic(invocation *call, const rm_isa *isa, uint64_t class_mask);
// "layout", "isa", "fields", "class_mask" and "count_rule".
void json_isa(output *out, const rm_isa *isa);

// For the fields of any word: a table with its heading, and "3-46" for its first column.
table begin_field_table(invocation *call);
const char *describe_bits(invocation *call, rm_bits bits);
