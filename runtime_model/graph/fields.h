// The place in the program's source that a reference is stored in, whichever instance has it.
#pragma once

#include "runtime_model/graph/describe.h"

// A hash that is equal for links through one ivar, in any subclass and at any index of an array;
// for one capture of one block literal; for one association key; and for the elements of one class
// of collection. All words of untyped memory are one field. Each Swift closure that is stored in a
// place makes a field of its own.
uint64_t rm_field_of(const rm_graph *graph, rm_link link);
// For a link from a node with a type: whether the type and the word are all that its field is of.
bool rm_is_field_of_type(const rm_graph *graph, rm_link link);

// The ivar or the capture that the link is stored in, or null.
const rm_ivar *rm_ivar_of(const rm_graph *graph, rm_link link);
// Whether it is the property behind that ivar that gives the link its strength.
bool rm_is_strength_from_property(const rm_graph *graph, rm_link link);

static inline uint64_t rm_mix(uint64_t hash, uint64_t value) {
    uint64_t product = rm_hash_word(rm_hash_word(hash) ^ value);
    return product ^ product >> 29;
}
