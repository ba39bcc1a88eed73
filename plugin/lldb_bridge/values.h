// Variables and registers, found without the expression evaluator and without dynamic types or
// synthetic children, either of which can run code in the target.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

// Valid until the command ends; 0 is no value.
typedef size_t bridge_value;

typedef struct bridge_value_info {
    const char *name, *type_name;
    uint64_t size;
    bool is_pointer, is_objc, is_reference, is_integer, is_array;
    bool is_swift_reference; // its type is a class of Swift's
} bridge_value_info;

// Chooses the frame for the calls below: that thread's selected one, or with 0 the selected
// thread's. False when there is none.
bool bridge_use_frame(bridge *lldb, uint32_t thread_number);
bool bridge_frame_is_swift(bridge *lldb);

bridge_value bridge_local(bridge *lldb, const char *name);
bridge_value bridge_global(bridge *lldb, const char *name);
bridge_value bridge_register(bridge *lldb, const char *name);
// "$obj" or "$0".
bridge_value bridge_lldb_variable(bridge *lldb, const char *name);
// The frame's variables in turn, from 0; null past the last.
const char *bridge_variable_name(bridge *lldb, uint32_t index);

bridge_value_info bridge_describe(bridge *lldb, bridge_value value);
bridge_value bridge_member(bridge *lldb, bridge_value value, const char *name);
// `past_the_end` indexes a pointer as an array.
bridge_value bridge_child(bridge *lldb, bridge_value value, uint32_t index, bool past_the_end);
bridge_value bridge_dereference(bridge *lldb, bridge_value value);
// The first 8 bytes, exactly as stored. Returns LLDB's error, or null.
const char *bridge_value_bits(bridge *lldb, bridge_value value, uint64_t *bits);

#ifdef __cplusplus
}
#endif
