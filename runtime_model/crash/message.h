// The message that a library leaves for the crash reporter before it ends the program.
#pragma once

#include "runtime_model/crash/entry_points.h"

// objc4 keeps its last 8,000 bytes of messages, and adds the new one.
#define RM_MAX_CRASH_MESSAGE 16384

typedef struct rm_crash_message {
    const char *line;  // the one that says why the program ends
    bool is_exception; // one that nothing caught
    // The rest is set for a message of a known form.
    rm_action action;
    uint64_t receiver;
    const char *selector;
} rm_crash_message;

// A library that `appends` has its newest line last. False, and no error, if it has left nothing.
bool rm_read_crash_message(rm_request *request, size_t image_index, bool appends,
                           rm_crash_message *message);

rm_crash_message rm_parse_crash_message(rm_arena *arena, const char *line);
