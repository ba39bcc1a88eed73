// Splits a function's symbol into identifiers and operators, by docs/ABI/Mangling.rst in Swift's
// source. It builds no tree: a function's name can be told without understanding its type.
#pragma once

#include "runtime_model/target/request.h"

typedef struct rm_swift_token {
    // The letters of an operator, such as "C" or "fU"; 0 where it has fewer.
    char first, second, third;
    uint32_t index;         // that follows some operators, counted from 0
    const char *identifier; // null for an operator
} rm_swift_token;

// `mangling` is what follows "$s". The tokens stop at the first suffix that begins with "T" and is
// no thunk's, and then come two that are all zeros. Null when it is too long, or malformed.
const rm_swift_token *rm_split_swift_symbol(rm_request *request, const char *mangling);
