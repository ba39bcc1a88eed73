// Associated objects: what objc_setAssociatedObject has attached to an object.
#pragma once

#include "runtime_model/objc/abi/isa.h"

// Buckets gone through for one answer, whether or not they are in use.
#define RM_MAX_ASSOCIATION_BUCKETS 268435456

#define RM_ASSOCIATIONS_SYMBOL "objc::AssociationsManager::_mapStorage" // objc4-779.1

typedef struct rm_association {
    uint64_t holder; // the object that the value is attached to, without a memory tag
    uint64_t key, policy, value;
    uint64_t value_slot; // where the runtime's table stores `value`
    bool retains;        // the policy is retain or copy, not assign
} rm_association;

typedef RM_ARRAY(rm_association) rm_associations;

// The address of the runtime's map. libobjc never exports it, so this fails with RM_ABSENT where
// its local symbols are missing.
bool rm_find_association_map(rm_request *request, uint64_t *address);

// One object's associations, sorted by key. It probes the map, and needs no map at all when the isa
// proves that the object never had an association.
bool rm_read_associations(rm_request *request, uint64_t object, const rm_isa *isa,
                          rm_associations *list);

// Every association of the process, sorted by holder and then by key, in few large reads.
bool rm_read_all_associations(rm_request *request, rm_associations *list);

// "assign", "retain, nonatomic", "copy, atomic" and so on; null for bits that objc4 does not
// define.
const char *rm_policy_name(uint64_t policy);
