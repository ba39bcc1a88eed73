#include "runtime_model/trace/history.h"

#include "runtime_model/base/hash.h"

#include <string.h>

// Here and for backtraces, two values with one hash take consecutive keys.
const rm_function *rm_intern_function(rm_history *history, const char *name,
                                      rm_code_origin origin) {
    uint64_t key = rm_hash_name(name);
    for (;; key++) {
        const rm_function *known = rm_map_get(&history->functions_by_hash, key);
        if (!known)
            break;
        if (known->origin == origin && strcmp(known->name, name) == 0)
            return known;
    }
    rm_function *function = rm_alloc(&history->arena, 1, sizeof *function);
    *function = (rm_function){.name = rm_copy_string(&history->arena, name, strlen(name)),
                              .origin = origin,
                              .index = history->functions.count};
    RM_PUSH(&history->arena, history->functions, function);
    rm_map_put(&history->arena, &history->functions_by_hash, key, function);
    return function;
}

// The innermost frame of the program's own; failing that, of the system's; failing that, frame 0.
static size_t site_of(const rm_frame *const *frames, size_t count) {
    size_t site = 0;
    for (size_t i = 1; i < count; i++)
        if (frames[i]->function->origin < frames[site]->function->origin)
            site = i;
    return site;
}

rm_backtrace *rm_new_backtrace(rm_arena *arena, const rm_frame *const *frames, size_t count,
                               bool is_cut) {
    size_t size = count * sizeof(const rm_frame *);
    rm_backtrace *backtrace = rm_alloc(arena, 1, sizeof *backtrace + size);
    *backtrace = (rm_backtrace){.is_cut = is_cut,
                                .site = site_of(frames, count),
                                .count = count,
                                .frames = backtrace->seen,
                                .seen_count = count};
    memcpy(backtrace->seen, frames, size);
    return backtrace;
}

void rm_replace_frames(rm_arena *arena, rm_backtrace *backtrace, const rm_frame *const *frames,
                       size_t count) {
    const rm_frame **copy = rm_alloc(arena, count, sizeof(const rm_frame *));
    memcpy(copy, frames, count * sizeof(const rm_frame *));
    backtrace->frames = copy;
    backtrace->count = count;
    backtrace->site = site_of(frames, count);
}

rm_backtrace *rm_intern_backtrace(rm_history *history, const rm_frame *const *frames, size_t count,
                                  bool is_cut) {
    size_t size = count * sizeof(const rm_frame *);
    uint64_t key = rm_hash_bytes(frames, size);
    for (;; key++) {
        rm_backtrace *known = rm_map_get(&history->backtraces_by_hash, key);
        if (!known)
            break;
        if (known->seen_count == count && memcmp(known->seen, frames, size) == 0)
            return known;
    }
    size_t site = site_of(frames, count);
    if (history->backtraces.count >= RM_MAX_TRACE_BACKTRACES && site + 1 < count)
        return rm_intern_backtrace(history, frames, site + 1, true);
    rm_backtrace *backtrace = rm_new_backtrace(&history->arena, frames, count, is_cut);
    RM_PUSH(&history->arena, history->backtraces, backtrace);
    rm_map_put(&history->arena, &history->backtraces_by_hash, key, backtrace);
    return backtrace;
}

void rm_add_event(rm_history *history, rm_event event) {
    if (history->ring.count < history->event_limit)
        RM_PUSH(&history->arena, history->ring, event);
    else
        history->ring.items[history->event_total % history->event_limit] = event;
    history->event_total++;
    rm_tally change = {.retains = event.kind == RM_RETAIN ? event.times : 0,
                       .releases = event.kind == RM_RELEASE ? event.times : 0};
    if (event.backtrace)
        rm_add_moment(&event.backtrace->when, history->event_total);
    rm_add_tally(&history->total, change);
    rm_add_tally(event.backtrace ? &event.backtrace->tally : &history->unattributed, change);
}

const rm_event *rm_event_at(const rm_history *history, size_t index) {
    // The oldest event is the one that the next would overwrite.
    return &history->ring.items[(history->event_total + index) % history->ring.count];
}
