// What this process's libdispatch is like, from its exported symbols.
#pragma once

#include "runtime_model/target/request.h"

typedef struct rm_libdispatch {
    bool is_known;       // without its symbols, nothing below is
    unsigned count_bias; // what to add to a stored count
    bool has_known_lanes;
} rm_libdispatch;

rm_libdispatch rm_find_libdispatch(rm_request *request);
