// libmalloc's xzone allocator, the default on current Apple silicon.
//
// Memory comes in segments, which all of a process's xzone zones share. A segment is cut into
// slices, and a span of slices is free, a guard or a chunk. A chunk belongs to one zone, and holds
// blocks of one size class or a single large block. The first few blocks of each size class come
// from a separate early allocator.
//
// Only the layout of libmalloc-792 is published, and shipped ones differ. So everything that the
// records say twice is compared, and any other layout is refused. The same checks find a change
// that a stopped thread has left half done, since most changes take no lock.
#pragma once

#include "runtime_model/malloc/allocator.h"

// Sets the back end of the zone at `zone->address`. Fails if the layout is not the known one.
bool rm_open_xzone(rm_request *request, rm_zone *zone);
