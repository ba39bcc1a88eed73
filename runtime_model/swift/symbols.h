// The names of Swift's functions, which a debugger that does not know Swift leaves mangled.
//
// A name has the function's module and types, and the closures that it is inside, but no labels or
// signature: "closure #1 in App.Feed.start". A symbol of a rarer form gets none.
#pragma once

#include "runtime_model/target/request.h"

#define RM_MAX_SWIFT_SYMBOL 4096

typedef struct rm_swift_function {
    const char *name; // null when the symbol is not understood
    bool is_implicit; // a closure that the compiler wrote

    // A thunk only changes how the arguments of a closure are passed. That closure is in its
    // context, unless the optimizer has built it in: then this is its symbol.
    bool is_thunk;
    const char *built_in;
} rm_swift_function;

rm_swift_function rm_parse_swift_symbol(rm_arena *arena, const char *symbol);

static inline const char *rm_name_swift_symbol(rm_arena *arena, const char *symbol) {
    return rm_parse_swift_symbol(arena, symbol).name;
}

// Of the function that has the address. Null when no Swift symbol that is understood covers it.
const char *rm_name_swift_code(rm_request *request, uint64_t address);

static inline const char *rm_mangled_symbol(const rm_place *place) {
    return place->mangled_symbol ? place->mangled_symbol : place->symbol;
}
