// Knowing an allocator's region by its contents, where its zone cannot be found or used.
//
// The zone's caches are then out of sight, so a few free blocks count as in use. And any bytes can
// imitate records, so what is found here is still a guess.
#pragma once

#include "runtime_model/malloc/allocator.h"

// It points into itself, and so cannot be copied.
typedef struct rm_recognized {
    rm_zone_region region; // its zone's back end has only each_block
    uint64_t end;          // of glibc's heap, known only after each_block
    bool is_glibc;

    const struct rm_rack_kind *rack_kind;
    rm_range mapped_block;
} rm_recognized;

// Looks for a region that lies in `range` and starts on its first page, which the stream holds.
// `may_be_cut` says that the range may start in the middle of a heap. The stream may move.
bool rm_recognize_region(rm_stream *stream, rm_range range, bool may_be_cut, rm_recognized *found);
