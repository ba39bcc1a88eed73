// The objects of Foundation and CoreFoundation: collections, values and zombies.
//
// What must hold:
// - Most of these classes are closed source, so each layout cites where it was published.
// - A layout is checked against the object before it is trusted: its class's size, its count
//   against its capacity, and the slots in use. One that fails gives an error, and no elements
//   or value.
// - Counts and capacities come from the target, so RM_MAX_COLLECTION_SLOTS bounds each walk.
#pragma once

#include "runtime_model/objc/objects/object.h"

extern const rm_decoder rm_zombie_decoder;
extern const rm_decoder rm_constant_string_decoder, rm_tagged_pointer_decoder;
extern const rm_decoder rm_collection_decoder, rm_cf_collection_decoder;
// For any other class that is bridged to a CoreFoundation type.
extern const rm_decoder rm_cf_decoder;
extern const rm_decoder rm_constant_value_decoder, rm_value_decoder;
extern const rm_decoder rm_corelibs_collection_decoder, rm_corelibs_cf_decoder,
    rm_corelibs_value_decoder;
