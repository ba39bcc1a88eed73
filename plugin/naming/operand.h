// One step of a variable path: a value that LLDB has debug information for, or one that was reached
// through the runtime's own ivar records. Objects always take the second way, which needs no debug
// information and has the offsets that the runtime slid.
#pragma once

#include "plugin/command.h"
#include "plugin/lldb_bridge/values.h"

// References and optionals around one value.
#define MAX_WRAPPERS 8
// Variables or members that a misspelt name is compared with.
#define MAX_SUGGESTED_NAMES 512

// It takes one of three forms: a `value` of LLDB's; a `type` stored at the address in `bits`; or,
// with neither, the pointer in `bits` itself.
typedef struct operand {
    const char *spelling; // the path so far, for messages
    bridge_value value;
    const rm_type *type;
    uint64_t bits;
    bool is_isa; // `bits` is the class that `isa_word` points to
    uint64_t isa_word;
} operand;

// Chooses the frame that names are looked up in.
bool choose_frame(invocation *call);
// How to have LLDB evaluate what isa will not, in the frame's language. It ends a refusal.
const char *expression_advice(invocation *call);

// A variable, an ivar of self, or with "$" a register or a variable of LLDB's.
bool find_name(invocation *call, const char *name, operand *result);
bool step_to_member(invocation *call, const char *name, operand *step);
bool step_to_element(invocation *call, uint64_t index, operand *step);
bool step_to_pointee(invocation *call, operand *step);
// The pointer that the operand holds.
bool read_operand(invocation *call, const operand *step, uint64_t *pointer);
