// Autorelease pools as a scan finds them, for where a thread's slots cannot be reached.
#pragma once

#include "runtime_model/heap/heap.h"
#include "runtime_model/inspect/pool_report.h"

// The result is in the arena of the heap's request.
rm_hot_pages rm_find_hot_pages(const rm_heap *heap);
