// Reading the target through LLDB, and what the reads of a command mean for its answer.
#pragma once

#include "plugin/command.h"

// rm_target's `read` and `is_answering`. The context is the invocation.
size_t read_from_target(void *call, uint64_t address, void *buffer, size_t size);
bool is_target_answering(void *call);

// Whether any read has failed where memory should be.
bool have_reads_failed(const invocation *call);
// Fails if the target has stopped answering. Call it before an effect that outlasts the command.
bool require_answering_target(invocation *call);
// Turns a command's outcome into an error or a partial answer, as its reads require.
bool judge_reads(invocation *call, bool has_succeeded);
