// Gives each different string a number, from 0 up.
#pragma once

#include "runtime_model/base/map.h"

// All zeros is empty.
typedef struct rm_names {
    RM_ARRAY(const char *) list; // by number
    rm_map numbers;              // by hash
} rm_names;

// The string must outlive `names`. Pass the same arena every time.
uint32_t rm_number_name(rm_arena *arena, rm_names *names, const char *name);
