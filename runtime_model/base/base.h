// What every other folder builds on: arenas, the hash table, and operations on words and bytes.
// Nothing here knows of a target or of Objective-C.
#pragma once

#include "runtime_model/base/arena.h"
#include "runtime_model/base/arithmetic.h"
#include "runtime_model/base/bytes.h"
#include "runtime_model/base/hash.h"
#include "runtime_model/base/map.h"
