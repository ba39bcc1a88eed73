// Running one thread for a few instructions, from inside a watchpoint's command.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bridge_solo_ending {
    BRIDGE_SOLO_NO_BREAKPOINTS, // too few debug registers are free, so it has not run
    BRIDGE_SOLO_NOT_RESUMED,
    BRIDGE_SOLO_ARRIVED,  // at an exit
    BRIDGE_SOLO_DIVERTED, // it stopped for a signal, or for one of the user's breakpoints
    BRIDGE_SOLO_TIMED_OUT,
} bridge_solo_ending;

typedef struct bridge_solo_result {
    bridge_solo_ending ending;
    const char *description; // of what has diverted it
    bool has_new_threads;    // the system has made one meanwhile, which nobody held back
} bridge_solo_result;

// Runs the thread to one of the exits, with the other threads suspended and the watchpoint off, and
// puts all that back before it returns. The user sees no stop. If the thread has run, LLDB takes
// the program for running, so the command must end with a continue or a step.
bridge_solo_result bridge_run_alone(bridge *lldb, uint32_t thread_number, int32_t watchpoint,
                                    const uint64_t *exits, size_t exit_count);

#ifdef __cplusplus
}
#endif
