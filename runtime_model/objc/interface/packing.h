// Why an instance is as big as it is, and whether another order of its ivars would make it smaller.
#pragma once

#include "runtime_model/objc/classes/ivars.h"
#include "runtime_model/objc/classes/sizes.h"

// An ivar's place in its class's source, as far as the metadata shows it. Clang keeps explicit
// ivars in order, then appends those that it synthesizes for properties, smallest first.
typedef struct rm_declaration {
    size_t position;      // from 1: explicit ivars, then properties
    const char *property; // that it backs, or null
    bool is_synthesized;  // an explicit ivar that looks the same counts as one
} rm_declaration;

typedef RM_ARRAY(const rm_ivar *) rm_ivar_order;

typedef struct rm_packing {
    const rm_instance_layout *layout; // as it is, or will be once the class is realized
    const rm_final_size *size;
    const rm_declaration *declarations; // one for each of the layout's ivars
    bool is_reordered;                  // the class's own properties, against their ivars
    uint64_t padding;
    uint64_t malloc_size; // predicted, as the next is
    uint64_t best_instance_size, best_malloc_size;
    const char *zone;         // whose size classes predict them; null where none is known
    rm_ivar_order best_order; // of the class's explicit ivars; empty when none is better
    bool is_order_examined;   // false when the offsets follow rules that the metadata does not show
} rm_packing;

// `cls` comes from rm_class_at.
bool rm_examine_packing(rm_request *request, const rm_class *cls, rm_packing *packing);
