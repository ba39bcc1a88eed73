// The types of the standard library that a mangling has one letter for, from Swift's
// StandardTypesMangling.def.
#pragma once

#include "runtime_model/types/type.h"

typedef struct rm_standard_type {
    rm_type_kind kind;
    const char *name;
} rm_standard_type;

// The letter follows "S", or for the concurrency library "Sc". The name is null where there is
// none.
rm_standard_type rm_standard_type_for(uint8_t letter, bool is_concurrency);
