// What a trace remembers. It refers to nothing in the target, so it outlives the process.
#pragma once

#include "runtime_model/trace/stack_walk.h"

// The most events that a history can be asked to keep.
#define RM_MAX_TRACE_EVENTS 100000
// Past this many, a new backtrace keeps only its frames up to the site.
#define RM_MAX_TRACE_BACKTRACES 65536

// In order of interest to the user, whose own code comes first.
typedef enum rm_code_origin { RM_IN_PROGRAM, RM_IN_SYSTEM, RM_IN_RUNTIME } rm_code_origin;

typedef struct rm_function {
    const char *name;
    rm_code_origin origin;
    size_t index; // among the history's functions
} rm_function;

typedef struct rm_frame {
    const rm_function *function;
    const char *file; // null without debug information
    uint32_t line;
    uint64_t pc;    // just past the call or the store
    uint64_t start; // of the function that it is in or inlined into; 0 when unknown
    const struct rm_frame *inlined_into;
} rm_frame;

typedef struct rm_tally {
    uint64_t retains, releases;
} rm_tally;

// The numbers of the first and the last of some events, from 1; all zeros for none.
typedef struct rm_moments {
    uint64_t first, last;
} rm_moments;

typedef struct rm_backtrace {
    rm_tally tally;
    rm_moments when;
    bool is_cut;
    bool is_drain;       // its releases are an autorelease pool's
    bool has_tail_calls; // the functions that left the stack with one have been looked for
    size_t site;         // the innermost frame outside the runtime and the system's libraries
    size_t count;
    const rm_frame *const *frames; // innermost first
    size_t seen_count;
    const rm_frame *seen[]; // the frames that were on the stack
} rm_backtrace;

typedef enum rm_event_kind {
    RM_RETAIN,
    RM_RELEASE,
    RM_FIRST_WEAK,
    RM_FIRST_ASSOCIATION,
    RM_SET_CLASS,
    RM_DEALLOC,
} rm_event_kind;

typedef struct rm_event {
    rm_event_kind kind;
    uint64_t times; // more than 1 for changes that were seen only as a sum
    uint64_t count; // after it
    bool is_count_known;
    bool is_pending_known;
    uint64_t pending;        // the releases that the thread's pools then hold for the object
    uint32_t thread;         // 0 when unknown
    rm_backtrace *backtrace; // null when unknown
    const char *class_name;  // the new one, for RM_SET_CLASS; else null
} rm_event;

typedef struct rm_history {
    rm_arena arena;
    rm_map functions_by_hash, backtraces_by_hash;
    RM_ARRAY(rm_function *) functions;
    RM_ARRAY(rm_backtrace *) backtraces;
    RM_ARRAY(rm_event) ring; // the latest `event_limit` events; read it with rm_event_at
    size_t event_limit;
    uint64_t event_total; // including those that the ring has dropped
    rm_tally total;
    rm_tally unattributed; // the part of it that has no backtrace
} rm_history;

// These two store each distinct value once. `count` is at least 1.
const rm_function *rm_intern_function(rm_history *history, const char *name, rm_code_origin origin);
rm_backtrace *rm_intern_backtrace(rm_history *history, const rm_frame *const *frames, size_t count,
                                  bool is_cut);

// For a stack that is no event's.
rm_backtrace *rm_new_backtrace(rm_arena *arena, const rm_frame *const *frames, size_t count,
                               bool is_cut);
void rm_replace_frames(rm_arena *arena, rm_backtrace *backtrace, const rm_frame *const *frames,
                       size_t count);

void rm_add_event(rm_history *history, rm_event event);
// The events that are kept, oldest first, for an index below `ring.count`.
const rm_event *rm_event_at(const rm_history *history, size_t index);

static inline const rm_frame *rm_outermost_frame(const rm_frame *frame) {
    while (frame->inlined_into)
        frame = frame->inlined_into;
    return frame;
}

static inline bool rm_is_in_program_function(const rm_frame *frame) {
    return rm_outermost_frame(frame)->function->origin == RM_IN_PROGRAM;
}

static inline void rm_add_moment(rm_moments *when, uint64_t moment) {
    *when = (rm_moments){when->first ? when->first : moment, moment};
}

static inline int64_t rm_net(rm_tally tally) {
    return (int64_t)(tally.retains - tally.releases);
}

static inline void rm_add_tally(rm_tally *sum, rm_tally more) {
    sum->retains += more.retains;
    sum->releases += more.releases;
}
