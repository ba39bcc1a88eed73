// Method lists: big, signed, small, and small as the shared cache rewrites them.
#pragma once

#include "runtime_model/objc/classes/entries.h"
#include "runtime_model/objc/interface/lists.h"

// In the runtime's table of small methods whose implementation was replaced.
#define RM_MAX_SWIZZLED_BUCKETS 1048576
// Past this a declaration helps nobody, and building it would be quadratic.
#define RM_MAX_METHOD_ARGUMENTS 64

// Whether a method's IMP differs from the one that it was compiled with.
typedef enum rm_swizzled { RM_SWIZZLING_UNKNOWN, RM_NOT_SWIZZLED, RM_SWIZZLED } rm_swizzled;

typedef struct rm_method {
    const char *selector, *types;
    uint64_t imp;
    uint64_t listed_imp; // differs from `imp` when a small method was swizzled
    bool is_overridden;  // a list that the runtime searches earlier has the same selector

    uint64_t list, selector_address, types_address;
    bool is_small;

    // Reading sets these for a small method. For the others, see swizzles.h.
    rm_swizzled swizzled;
    uint64_t original_imp; // of a swizzled method; otherwise 0

    // The names of the two IMPs, where they have any. Only the reports look these up.
    const char *function, *original_function;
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
bool rm_read_methods(rm_method_reader *reader, uint64_t address, rm_methods *methods);

// A list's entries, without the strings that they point to.
typedef struct rm_method_list {
    uint64_t address;
    rm_entries entries;
    bool is_direct;         // it points to its selectors, and not to references to them
    uint64_t selector_base; // as in the reader, if it is direct
} rm_method_list;

bool rm_open_method_list(rm_method_reader *reader, uint64_t address, rm_method_list *list);
uint64_t rm_method_address(const rm_method_list *list, size_t index);
// Adds what rm_read_selector will read.
void rm_want_selector_references(rm_request *request, const rm_method_list *list, rm_batch *batch);
bool rm_read_selector(rm_request *request, const rm_method_list *list, size_t index,
                      uint64_t *selector);
// The IMP that the entry had when the list was opened.
uint64_t rm_listed_imp(const rm_request *request, const rm_method_list *list, size_t index);
// Reads the entry again, so the list may have been opened at an earlier stop.
bool rm_read_method(rm_method_reader *reader, const rm_method_list *list, size_t index,
                    rm_method *method);

// Sets `swizzled` too.
void rm_set_original_imp(rm_method *method, uint64_t original);

// "- (void)setName:(id)arg1", from the selector and the types, with `sign` first.
const char *rm_declare_method(rm_arena *arena, char sign, const rm_method *method);
