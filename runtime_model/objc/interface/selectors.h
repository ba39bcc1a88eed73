// The selectors of a method list, and finding one of them by its name.
//
// A selector is the address of its name, and the runtime makes sure that a name has only one. So
// strings are compared only until that address is known. The runtime's binary search gives the
// first match too, and would cost a round trip for each step.
#pragma once

#include "runtime_model/objc/interface/methods.h"

// Lists past this many bytes are read again at each stop.
#define RM_MAX_KEPT_METHOD_BYTES 16777216

typedef struct rm_selector_list {
    rm_method_list list; // the bytes of its entries may be from an earlier stop
    uint64_t *selectors; // one for each entry
    bool is_uniqued;     // false until the runtime has made each selector the only one of its name

    // What others work out about the list on first use. `arena` lasts as long as the list.
    rm_arena *arena;
    const char *category;
    bool has_read_file;
    rm_map compiled; // the entries in the image's file, by the hash of their selectors
} rm_selector_list;

// A selector that is being looked for.
typedef struct rm_selector {
    const char *name;
    uint64_t address; // 0 until it is known
} rm_selector;

// It has its address if an earlier search has found that.
rm_selector rm_selector_named(rm_request *request, const char *name);

typedef RM_ARRAY(size_t) rm_method_indexes;

// Fetches what rm_read_selector_list will read of each of these lists.
void rm_prefetch_selector_lists(rm_request *request, const uint64_t *addresses, size_t count);
// `is_attached` says that a realized class has the list. Only its IMPs can change after that, so
// one that lies in an image is read once for the process.
rm_selector_list *rm_read_selector_list(rm_method_reader *reader, uint64_t address,
                                        bool is_attached);

// Adds the names of the list's selectors.
void rm_want_selector_names(rm_request *request, const rm_selector_list *list, rm_batch *batch);
// Whether finding the selector in the list takes those names.
bool rm_needs_selector_names(const rm_selector_list *list, const rm_selector *selector);
// The shared cache scatters a list's names over many megabytes. The symbols of its IMPs cost no
// round trip, and may show which one to read. If so, this sets the selector's address.
void rm_find_selector_by_symbols(rm_request *request, const rm_selector_list *list,
                                 rm_selector *selector);
// Appends the index of each entry that has the selector, and may learn its address.
bool rm_find_selector(rm_request *request, const rm_selector_list *list, rm_selector *selector,
                      rm_method_indexes *indexes);
// Compares the string at `address` with `name`, reading no more of it than that takes.
bool rm_compare_selector(rm_request *request, uint64_t address, const char *name, bool *is_same);

// Whether a symbol has the form "-[Any(Thing) selector]".
bool rm_symbol_has_selector(const char *symbol, const char *selector);
