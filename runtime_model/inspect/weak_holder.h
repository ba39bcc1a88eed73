// The object that a weak variable is part of, found without a scan of the heap.
#pragma once

#include "runtime_model/objc/objects/object.h"

// How far before a weak variable its object may start.
#define RM_MAX_WEAK_IVAR_OFFSET 16384

typedef struct rm_weak_holder {
    rm_object object;
    const rm_ivar *ivar; // the variable, or the struct or array around it
} rm_weak_holder;

// Looks back from a variable that the weak table lists, for a live object that has a weak field
// exactly there. False, which is no error, for none. `searched`, all zeros at first, is where the
// last call saw no object start: with variables in ascending order, those that share a buffer do
// not each search it again.
bool rm_find_weak_holder(rm_request *request, uint64_t variable, rm_range *searched,
                         rm_weak_holder *holder);
// Fetches what the search will most likely need for each of these variables.
void rm_prefetch_weak_holders(rm_request *request, const uint64_t *variables, size_t count);
