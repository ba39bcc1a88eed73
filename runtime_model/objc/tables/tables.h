// What the runtime keeps about objects outside them: the side tables' counts, weak references,
// associated objects and autorelease pools.
//
// The program may have stopped in the middle of changing a table. So a reader checks the table's
// lock and its count of entries, and fails or says so: it never gives part of a list as the whole.
#pragma once

#include "runtime_model/objc/tables/associations.h"
#include "runtime_model/objc/tables/autorelease_pool.h"
#include "runtime_model/objc/tables/pending_releases.h"
#include "runtime_model/objc/tables/side_table.h"
#include "runtime_model/objc/tables/weak_table.h"
