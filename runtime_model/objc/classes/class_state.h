// The parts of a class that the runtime keeps changing: its method cache, its flags and the lists
// that it attaches. None of this is kept past the stop.
#pragma once

#include "runtime_model/objc/classes/class.h"

typedef struct rm_flags {
    uint64_t word;
    RM_ARRAY(const char *) names; // a set bit without a name is given in hex
} rm_flags;

typedef struct rm_method_cache {
    bool is_known;    // false when no symbol tells which release's cache_t this is
    bool is_prebuilt; // the shared cache's table, which has no capacity of this kind
    bool has_flags;   // from objc4-779.1
    uint64_t buckets;
    uint64_t capacity;
    uint32_t occupied;
    rm_flags flags;
    uint32_t fast_size; // the 16-rounded size that alloc takes from the flags; 0 for none
} rm_method_cache;

// class_rw_t. Both fields are 0 for a class that has none yet.
typedef struct rm_class_rw {
    uint32_t flags;
    uint64_t ext; // the address of class_rw_ext_t, or 0
} rm_class_rw;

typedef struct rm_class_state {
    rm_class_header header;
    uint64_t rw_ext;
    rm_method_cache cache;
    rm_flags bits, rw, ro; // under objc4's names
} rm_class_state;

bool rm_read_class_rw(rm_request *request, const rm_class *cls, rm_class_rw *rw);
bool rm_read_class_state(rm_request *request, const rm_class *cls, rm_class_state *state);
// Whether the runtime may have emptied the class's method cache since cache_t held `before`.
bool rm_may_be_flushed(rm_request *request, const uint64_t before[2], const rm_class_header *now);

// These two are false also when the class can no longer be read.

// Whether the runtime has recorded that the class overrides none of retain, release and their kin.
bool rm_has_default_rr(rm_request *request, const rm_class *cls);
// Whether the runtime gives the class's instances a plain pointer for an isa.
bool rm_needs_raw_isa(rm_request *request, const rm_class *cls);
