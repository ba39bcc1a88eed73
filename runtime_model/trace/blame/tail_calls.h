// A function that ends in a jump has left the stack by the time of the hit. Its caller's call still
// says where to look for it.
#pragma once

#include "runtime_model/trace/flow/flow.h"

#define RM_MAX_CHAINED_TAIL_CALLS 8

// For every backtrace, before any is restored.
void rm_note_callees(rm_code_reader *reader, const rm_backtrace *backtrace);

// Puts such functions back, as far as only one chain of jumps can lead to the next frame. It
// changes a backtrace once; `arena` is the backtrace's own.
void rm_restore_tail_calls(rm_code_reader *reader, rm_arena *arena, rm_backtrace *backtrace);
