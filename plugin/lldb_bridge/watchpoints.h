// Watchpoints, the threads that stop at them, and the names of the code they stop in.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

// LLDB's own number for the process, which an exec does not change.
uint32_t bridge_process_number(bridge *lldb);
// Makes this the command's process, if a target has it: a hit may not be in the selected one.
void bridge_use_process(bridge *lldb, uint32_t process_number);
uint32_t bridge_stop_id(bridge *lldb, bool counts_expressions);
// These two return at once inside a watchpoint's command.
void bridge_continue(bridge *lldb);
void bridge_step_instruction(bridge *lldb, uint32_t thread_number);
// Interrupts a watched process a moment from now, when LLDB may have resumed it.
void bridge_interrupt_soon(uint32_t process_number);

typedef struct bridge_watchpoint {
    int32_t id;
    rm_range range;
    bool is_enabled;
    bool predates_exec; // known only for those that bridge_watch set
} bridge_watchpoint;

// Watches for writes, and makes it safe to detach or quit meanwhile. Returns LLDB's error, or null.
const char *bridge_watch(bridge *lldb, rm_range range, int32_t *id);
// False past the last.
bool bridge_watchpoint_at(bridge *lldb, uint32_t index, bridge_watchpoint *watchpoint);
// Whether LLDB resumes by itself after a write that left the watched bytes as they were.
bool bridge_stops_only_on_change(bridge *lldb, int32_t id);
// LLDB deletes none while there is no live process.
bool bridge_unwatch(bridge *lldb, int32_t id);
// Undoes bridge_watch's precautions for watchpoints that are deleted, or whose process has ended.
// Also deletes the breakpoints that bridge_run_alone keeps.
void bridge_forget_ended_watchpoints(bridge *lldb);

typedef enum bridge_reason {
    BRIDGE_NO_REASON,
    BRIDGE_WATCHPOINT,
    BRIDGE_BREAKPOINT,
    BRIDGE_SINGLE_STEP,
    BRIDGE_OTHER_REASON,
} bridge_reason;

typedef struct bridge_stop {
    uint32_t thread_number;
    bridge_reason reason;
    int32_t id; // of the watchpoint, or the largest of the breakpoints: LLDB's own are negative
} bridge_stop;

// Why a thread stopped; false past the last thread.
bool bridge_stop_at(bridge *lldb, uint32_t index, bridge_stop *stop);

typedef struct bridge_frame {
    uint64_t pc, sp, fp, cfa; // UINT64_MAX when unknown
} bridge_frame;

// The thread's innermost frame, which becomes the one that values.h looks in.
bridge_frame bridge_use_top_frame(bridge *lldb, uint32_t thread_number);

typedef struct bridge_source {
    const char *function, *file; // null when unknown
    uint32_t line;
} bridge_source;

// The functions at an address, from the innermost inlined one out. Returns how many it stored.
size_t bridge_sources(bridge *lldb, uint64_t address, bridge_source *sources, size_t capacity);

#ifdef __cplusplus
}
#endif
