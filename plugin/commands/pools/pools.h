// The printers of `isa pools`.
#pragma once

#include "plugin/command.h"

// `thread_number` is 0 unless one thread was asked for.
void print_pools(invocation *call, const rm_pool_report *report, uint32_t thread_number,
                 bool shows_all);
void json_pools(invocation *call, const rm_pool_report *report);
