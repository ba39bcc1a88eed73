// The two views of `isa leaks`.
#pragma once

#include "plugin/command.h"

// "3 leaks keep 12.0 MB in 1,204 blocks"
const char *describe_leaks(invocation *call, const rm_leaks *leaks);
// What to do about a group that has no fix.
const char *describe_next_step(invocation *call, const rm_leak_group *group);

// `limit` is for each list.
void print_leaks_text(invocation *call, const rm_leaks *leaks, uint64_t limit);
void print_leaks_json(invocation *call, const rm_leaks *leaks, uint64_t limit);
