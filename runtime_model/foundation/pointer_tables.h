// NSHashTable and NSMapTable, where they hold objects.
#pragma once

#include "runtime_model/objc/objects/object.h"

// Of one table. The entries of a larger one are followed as plain pointers.
#define RM_MAX_POINTER_TABLE_SLOTS 65536

extern const rm_decoder rm_pointer_table_decoder;
