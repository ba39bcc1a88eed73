// What every other folder builds on: arenas, the hash table, and operations on words and bytes.
//
// What must hold:
// - Nothing here knows of a target or of Objective-C.
// - All memory belongs to an arena. Allocation never returns null: when memory runs out it jumps to
//   the arena's owner, so no caller may hold anything that only it would free.
// - Bytes from the target are decoded by copying, never by casting to a host type.
#pragma once

#include "runtime_model/base/arena.h"
#include "runtime_model/base/arithmetic.h"
#include "runtime_model/base/bytes.h"
#include "runtime_model/base/date.h"
#include "runtime_model/base/hash.h"
#include "runtime_model/base/map.h"
