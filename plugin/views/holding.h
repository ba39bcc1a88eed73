// How owners and cycles show one reference.
#pragma once

#include "plugin/command.h"

// "thread 2", or for 0 "an unknown thread".
const char *describe_thread(invocation *call, uint32_t thread);
// The steps of a path from a root that JSON lists when --limit is given.
#define MAX_PATH_STEPS 1000

// "Client._upload", "block in -[Client start], captured" or "stack of thread 1, main: upload".
const char *describe_holding(invocation *call, const rm_holding *holding);
// The holder alone: "Client", "block in -[Client start]" or "buffer".
const char *describe_node(invocation *call, const rm_holding *holding);
// "uploads.m:31"
const char *describe_source(invocation *call, rm_source_line source);
// "WORDS at Feed.m:41", or only the words when the line is not known.
const char *with_source(invocation *call, const char *words, rm_source_line source);
// Adds "file" and "line", where they are known.
void json_source(output *out, rm_source_line source);
// "strong", "weak", "unretained", "unowned" or "unknown".
// "invalidate the timer"; null for none.
const char *describe_teardown(rm_teardown teardown);
const char *describe_strength(rm_strength strength);
// The holder's address, or "" where it has none worth showing.
const char *describe_holder(invocation *call, const rm_holding *holding);
// "ivar", "block" and so on.
const char *holder_kind_name(rm_holder_kind kind);

// A Swift closure that captures one object has that in place of a context.
static inline bool is_closure_without_context(const rm_holding *holding) {
    return holding->closure_code && holding->kind != RM_HELD_BY_CLOSURE;
}

// The two halves of describe_holding for such a closure: "Feed.onDone", "closure at Feed.swift:41".
const char *describe_place(invocation *call, const rm_holding *holding);
const char *describe_closure(invocation *call, const rm_holding *holding);
