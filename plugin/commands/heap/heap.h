#pragma once

#include "plugin/command.h"

// Each prints text or JSON. `limit` is of each list.
void print_usage(invocation *call, const rm_usage_question *question, const rm_usage *usage,
                 uint64_t limit);
void print_instances(invocation *call, const rm_usage_question *question, const rm_instances *found,
                     uint64_t limit);

// "buffers", "buffer_count" and "buffer_bytes".
void json_buffers(invocation *call, const rm_usage_question *question, const rm_usage *usage,
                  uint64_t limit);
