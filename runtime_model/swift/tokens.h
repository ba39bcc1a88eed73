// Splits a function's symbol into identifiers and operators, by docs/ABI/Mangling.rst in Swift's
// source. It builds no tree: a function's name can be told without understanding its type.
#pragma once

#include "runtime_model/types/swift/identifier.h"

typedef struct rm_swift_token {
    // An operator, such as "C" or "fU0_". Both letters are 0 for an identifier and at the end.
    char first, second;
    uint64_t index;         // that follows some operators, counted from 0
    const char *identifier; // "" for one that is not understood; null for an operator
} rm_swift_token;

typedef struct rm_swift_tokens {
    rm_arena *arena;
    const char *rest;
    rm_swift_words words;
} rm_swift_tokens;

rm_swift_token rm_next_swift_token(rm_swift_tokens *tokens);
