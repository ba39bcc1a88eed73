// Asking the allocator: which blocks are in use, and how large each really is.
//
// A zone is one allocator's share of the heap. Its back end is chosen by symbols and by the
// invariants of its records, never by the target's triple. A back end trusts nothing that it reads:
// where a check fails it says so for that region, and the caller guesses there instead.
#pragma once

#include "runtime_model/memory/stream.h"

struct rm_zone;

// Memory that a zone has taken for itself: blocks, free space and records. Whatever in it is not a
// block in use holds nothing of the program's.
typedef struct rm_zone_region {
    rm_range range;
    const struct rm_zone *zone;
    const char *allocator; // "nano", "tiny", "small", "medium", "large", "xzone", "glibc"
    const void *detail;    // the back end's own
} rm_zone_region;

typedef RM_ARRAY(rm_zone_region) rm_zone_regions;

// `count` blocks in use, each with the size that malloc_size gives, `stride` bytes apart.
typedef struct rm_block_run {
    uint64_t address, size, stride, count;
} rm_block_run;

typedef struct rm_block_visitor {
    void *context;
    // Gets the runs in order of address. It may move the stream. False stops the walk.
    bool (*visit)(void *context, rm_block_run run);
} rm_block_visitor;

typedef enum rm_block_state {
    RM_NOT_IN_ZONE,
    RM_BLOCK_IN_USE,
    RM_BLOCK_FREE,
    RM_ZONE_OVERHEAD, // the zone's records, or space that it has never handed out
} rm_block_state;

typedef struct rm_malloc_block {
    rm_block_state state;
    rm_range range;        // of a free block: with any neighbours that it was merged with
    const char *allocator; // as in rm_zone_region
} rm_malloc_block;

// Each function fails, with the reason, where the records break an invariant, cannot be read, or
// are being changed by a stopped thread.
typedef struct rm_allocator {
    // Appends the zone's regions, in any order. After a failure, those that were appended hold.
    bool (*list_regions)(rm_request *request, const struct rm_zone *zone, rm_zone_regions *regions);
    // Records that lie among the blocks are read through `stream`, which the visitor shares, so
    // that nothing is fetched twice. The back end sets the stream's limit to the end of the stretch
    // that is dense with blocks in use. After a failure, the runs that were visited are not to be
    // trusted.
    bool (*each_block)(rm_request *request, const rm_zone_region *region, rm_stream *stream,
                       rm_block_visitor visitor);
    // The block that covers any address, in as few reads as the records allow.
    bool (*block_at)(rm_request *request, const struct rm_zone *zone, uint64_t address,
                     rm_malloc_block *block);
    bool has_slow_block_at; // it walks the heap up to the address
    // May be null. For an address that holds a valid isa: true when the records next to it show
    // that a block in use starts there, which spares block_at's longer way. False is no error.
    bool (*confirm_object)(rm_request *request, const struct rm_zone *zone, uint64_t address,
                           rm_malloc_block *block);
    // What malloc_good_size gives; 0 for a size that the zone passes on to another.
    uint64_t (*good_size)(const struct rm_zone *zone, uint64_t size);
} rm_allocator;

typedef struct rm_zone {
    const char *name;
    uint64_t address;
    const rm_allocator *allocator; // null for a zone that no back end recognises
    const char *problem;           // why none does
    void *detail;                  // the back end's own
    rm_range roots; // read-only fields that point to blocks of the zone's own, such as its name
} rm_zone;

// The process's zones, the default one first, without those that only wrap another.
typedef struct rm_zones {
    RM_ARRAY(rm_zone) zones;
    const char *problem; // why some may be missing, or null
} rm_zones;

// Found once for each snapshot, and allocated to last as long. No zone at all is no failure.
const rm_zones *rm_find_zones(rm_request *request);

// Asks each zone. Fails when none has the address and one of them could not tell.
bool rm_block_at(rm_request *request, uint64_t address, rm_malloc_block *block);
// The same, from only the zones that can tell in a few reads. False is no error.
bool rm_block_at_quickly(rm_request *request, uint64_t address, rm_malloc_block *block);
// The same in fewer reads, for an address that holds what looks like a live object. Under glibc it
// trusts the headers next to the object, which a copy of an object together with them would pass.
bool rm_block_of_object(rm_request *request, uint64_t address, rm_malloc_block *block);

// For rm_find_zones: each adds the zones of one allocator library, if the process has it. The
// request's arena is then the snapshot's, in which a back end may also keep what it learns later.
void rm_probe_libmalloc(rm_request *request, rm_zones *zones);
void rm_probe_glibc(rm_request *request, rm_zones *zones);
