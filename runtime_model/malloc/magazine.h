// libmalloc's magazine allocator, as its files share it.
//
// A zone has three racks: tiny, small and medium. A rack cuts regions of one size into quanta, and
// a block is a row of quanta. Each region belongs to one of the rack's magazines (about one for
// each CPU) or to its depot, and changes only under that one's lock. Larger blocks are mappings of
// their own, listed in a table.
#pragma once

#include "runtime_model/malloc/layouts.h"
#include "runtime_model/malloc/libmalloc.h"

typedef struct rm_rack_kind {
    const char *name;
    uint32_t region_size, quantum, quanta;
    uint32_t largest; // block
} rm_rack_kind;

enum { RM_RACK_KINDS = 3 };

extern const rm_rack_kind rm_rack_kinds[RM_RACK_KINDS];

typedef struct rm_magazine {
    bool is_locked;
    bool is_cut_short;  // a core lacks its later fields, as it does if they were never written
    uint64_t last_free; // a block that is free, though its region still marks it as in use
    // The region that is still being filled, and its bytes that have never been handed out.
    uint64_t last_region, unused_at_start, unused_at_end;
} rm_magazine;

typedef struct rm_rack {
    const rm_rack_kind *kind;
    rm_range table; // a hash table of the regions' addresses
    uint64_t region_count;
    bool is_locked;
    uint64_t depot;          // the magazines follow it
    uint32_t magazine_count; // with the depot; 0 for a rack that is not used

    // Read when first needed.
    const rm_magazine *magazines;
    bool has_records_last;
} rm_rack;

bool rm_each_block_in_rack(rm_request *request, rm_rack *rack, uint64_t region, rm_stream *stream,
                           rm_block_visitor visitor);
bool rm_block_in_rack(rm_request *request, rm_rack *rack, uint64_t region, uint64_t address,
                      rm_malloc_block *block);

// These two do without the zone, and go by the region's own records. Those do not show a magazine's
// last freed block, which so counts as in use.
bool rm_is_magazine_region(const rm_rack_kind *kind, uint64_t region, rm_stream *stream);
bool rm_each_block_without_rack(const rm_rack_kind *kind, uint64_t region, rm_stream *stream,
                                rm_block_visitor visitor);
