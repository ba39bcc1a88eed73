// The names of Swift's functions and variables, which a debugger that does not know Swift leaves
// mangled.
//
// A name has the function's module and types, and the closures that it is inside, but no labels or
// signature: "closure #1 in App.Feed.start". A symbol of a rarer form gets none.
#pragma once

#include "runtime_model/target/request.h"

typedef struct rm_swift_function {
    const char *name; // null when the symbol is not understood
    bool is_implicit; // a closure that the compiler wrote

    // A thunk only changes how the arguments of a closure are passed. That closure is in its
    // context, unless the optimizer has built it in: then this is its symbol.
    bool is_thunk;
    const char *built_in;
} rm_swift_function;

rm_swift_function rm_parse_swift_symbol(rm_request *request, const char *symbol);

static inline const char *rm_name_swift_symbol(rm_request *request, const char *symbol) {
    return rm_parse_swift_symbol(request, symbol).name;
}

// Of the function that has the address. Null when no Swift symbol that is understood covers it.
const char *rm_name_swift_code(rm_request *request, uint64_t address);

// 0 when the symbol does not end so. It may have been numbered after that, as in "TA.12".
size_t rm_length_without_suffix(const char *symbol, const char *suffix);

static inline const char *rm_mangled_symbol(const rm_place *place) {
    return place->mangled_symbol ? place->mangled_symbol : place->symbol;
}
