// One step of a variable path: a value that LLDB has debug information for, or one that was reached
// through the runtime's own ivar records. Objects always take the second way, which needs no debug
// information and has the offsets that the runtime slid. Swift's values are in swift_operand.h.
#pragma once

#include "plugin/command.h"
#include "plugin/lldb_bridge/values.h"
#include "plugin/naming/path.h"

// C++ references around one value.
#define MAX_WRAPPERS 8
// Variables or members that a misspelt name is compared with.
#define MAX_SUGGESTED_NAMES 512

// It takes one of four forms: a `value` of LLDB's; a `swift` value; a C `type` stored at the
// address in `bits`; or, with none of those, the pointer in `bits` itself.
typedef struct operand {
    const char *spelling; // the path so far, for messages
    bridge_value value;
    rm_swift_value swift;
    const rm_type *type;
    uint64_t bits;
    bool has_expired; // `bits` is nil because a weak reference's object was deinitialized
    bool is_isa;      // `bits` is the class that `isa_word` points to
    uint64_t isa_word;
} operand;

// Chooses the frame that names are looked up in.
bool choose_frame(invocation *call);
// How to have LLDB evaluate what isa will not, in the frame's language. It ends a refusal.
const char *expression_advice(invocation *call);

// Where the path starts: a variable, an ivar of self, or with "$" a register or a variable of
// LLDB's. The name of a static property takes up the first `steps_taken` steps too.
bool find_name(invocation *call, const variable_path *path, size_t *steps_taken, operand *result);
// Whether a path could start with this name, in a Swift frame.
bool is_variable_name(invocation *call, const char *name);

// Refuses a subscript that is not a number.
bool require_index(invocation *call, const path_step *subscript);
bool step_to_member(invocation *call, const char *name, operand *step);
bool step_to_element(invocation *call, const path_step *subscript, operand *step);
bool step_to_pointee(invocation *call, operand *step);
// The pointer that the operand holds.
bool read_operand(invocation *call, const operand *step, uint64_t *pointer);
