// Which threads stopped, and which of those with a fault.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bridge_thread_stop {
    uint32_t thread_number;
    bool has_reason;
    const char *signal;    // "SIGSEGV"; null for any other reason
    const char *exception; // "EXC_BAD_ACCESS (code=1, address=0x10)"; likewise
} bridge_thread_stop;

// False past the last thread.
bool bridge_thread_stop_at(bridge *lldb, size_t index, bridge_thread_stop *stop);

#ifdef __cplusplus
}
#endif
