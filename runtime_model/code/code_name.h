// The name of the code at an address, in a stripped image too.
//
// What must hold:
// - Code without a symbol is named after a method only if it lies in the function that starts at
//   that method's IMP. Being the nearest IMP below an address proves nothing.
// - The name is the one that the code was compiled with, whatever has been swizzled since.
// - An image's methods are indexed only once an address in it has no symbol.
#pragma once

#include "runtime_model/target/request.h"

typedef enum rm_name_source {
    RM_NAMED_BY_ADDRESS, // "0x7f12c000": it is in no image
    RM_NAMED_BY_OFFSET,  // "Shop+0x1a40", from the image's header, as `atos -offset` takes it
    RM_NAMED_BY_METHOD,  // "-[Feed(Paging) reload]", or "-[A count] or -[B count]" for merged code
    RM_NAMED_BY_SYMBOL,  // demangled, Swift's too
} rm_name_source;

typedef struct rm_code_name {
    const char *name; // of the function; never null. It lasts as long as the request's arena
    rm_name_source source;
    uint64_t start;      // of the function; 0 if unknown, and `name` is then of the address itself
    size_t method_count; // with RM_NAMED_BY_METHOD: how many methods have this code
} rm_code_name;

// For any address in a function. Pass a return address less one. Signatures are ignored.
rm_code_name rm_name_code(rm_request *request, uint64_t address);
// For where a function starts, as an IMP or a function pointer says. The symbol of a function that
// starts elsewhere does not count.
rm_code_name rm_name_function(rm_request *request, uint64_t address);

// For a stack frame, which the debugger calls `function`; that may be null. Its name is kept unless
// it made that up, since only the debugger knows what is inlined. Null if `address` is 0 too.
const char *rm_name_frame(rm_request *request, const char *function, uint64_t address);

// "Shop+0x1a40" for any address in an image, of code or data; else the bare address.
const char *rm_name_location(rm_request *request, uint64_t address);

// Whether the name says what the code is, and not only where.
static inline bool rm_is_known_code(rm_code_name name) {
    return name.source == RM_NAMED_BY_METHOD || name.source == RM_NAMED_BY_SYMBOL;
}
