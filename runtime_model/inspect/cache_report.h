// The entries of a class's method cache, with their names.
#pragma once

#include "runtime_model/objc/classes/class_state.h"

typedef struct rm_cached_method {
    const char *selector;
    uint64_t imp;
    size_t bucket;
    const char *function; // null when the IMP has no name
    const char *location; // in its place: "Shop+0x1a40"; or null
    bool is_forwarded;    // the IMP only starts to forward the message
} rm_cached_method;

typedef struct rm_cache_report {
    RM_ARRAY(rm_cached_method) methods; // in the order of the buckets
    const char *problem;                // why they are not known, or null
} rm_cache_report;

rm_cache_report rm_report_cache(rm_request *request, const rm_class *cls);
