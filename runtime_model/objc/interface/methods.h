// Method lists: big, signed, small, and small as the shared cache rewrites them.
#pragma once

#include "runtime_model/objc/interface/lists.h"

// In the runtime's table of small methods whose implementation was replaced.
#define RM_MAX_SWIZZLED_BUCKETS 1048576
// Past this a declaration helps nobody, and building it would be quadratic.
#define RM_MAX_METHOD_ARGUMENTS 64

typedef struct rm_method {
    const char *selector, *types;
    uint64_t imp;
    uint64_t listed_imp; // differs from `imp` when a small method was swizzled
    bool is_overridden;  // a list that the runtime searches earlier has the same selector

    // Where `imp` is. Only rm_report_class looks these up; the symbol is null when there is none.
    const char *symbol;
    uint64_t symbol_offset;
} rm_method;

typedef RM_ARRAY(rm_method) rm_methods;

// What is found once for all of a class's lists. Set the first two and leave the rest zero.
typedef struct rm_method_reader {
    rm_request *request;
    rm_member_budget *budget;

    bool knows_selector_base, knows_swizzles;
    uint64_t selector_base; // 0: direct selectors are offsets from their own address
    rm_map swizzles;
    bool may_miss_swizzles; // there are small methods, and the runtime's table is out of reach
} rm_method_reader;

// Appends the list's methods. After a failure, those that were read stay.
bool rm_read_methods(rm_method_reader *reader, uint64_t list, rm_methods *methods);

// "- (void)setName:(id)arg1", from the selector and the types, with `sign` first.
const char *rm_declare_method(rm_arena *arena, char sign, const rm_method *method);
