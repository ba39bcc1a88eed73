// Threads, their frames, and the variables in them.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

// These five are as rm_target describes them.
size_t bridge_thread_count(bridge *lldb, size_t *selected);
bool bridge_thread(bridge *lldb, size_t index, rm_thread *thread);
bool bridge_thread_ids(bridge *lldb, size_t index, rm_thread *thread);
uint64_t bridge_pthread_of(bridge *lldb, uint32_t thread_number);
bool bridge_stack_frame(bridge *lldb, uint32_t thread_number, uint32_t index,
                        rm_stack_frame *frame);
// The name of the frame's variable that covers `address`, or null. Sets how far in the address is.
const char *bridge_variable_at(bridge *lldb, uint32_t thread_number, uint32_t frame_index,
                               uint64_t address, uint64_t *offset);
// Whether an instruction of the thread's innermost function has a mnemonic that starts so.
bool bridge_function_has_mnemonic(bridge *lldb, uint32_t thread_number, const char *prefix);
// In the thread's innermost frame.
bool bridge_read_register(bridge *lldb, uint32_t thread_number, const char *name, uint64_t *value);
// The same; 0 when it cannot be read.
uint64_t bridge_thread_register(bridge *lldb, uint32_t thread_number, const char *name);

#ifdef __cplusplus
}
#endif
