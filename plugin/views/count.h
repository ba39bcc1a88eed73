// A retain count with its parts.
#pragma once

#include "plugin/command.h"

// "1000 = 232 in the isa + 768 in side table 41"; only the total where the isa holds all of it, or
// where the runtime does not keep the count.
const char *describe_sum(invocation *call, const rm_object *object, const rm_retain_count *count);

// "deallocating": true, false or null.
void json_deallocating(output *out, const rm_retain_count *count);
// "swift": the three counts of an object that Swift counts.
void json_swift_counts(output *out, const rm_retain_count *count);
