// What the runtime's tables hold for an object, with names for the bare addresses in them.
#pragma once

#include "runtime_model/objc/objects/object.h"
#include "runtime_model/objc/tables/associations.h"

// The longest string that names an association's key.
#define RM_MAX_KEY_TEXT 256

typedef enum rm_referrer_kind {
    RM_REFERRER_UNKNOWN,
    RM_REFERRER_IVAR,
    RM_REFERRER_BLOCK,
    RM_REFERRER_GLOBAL,
    RM_REFERRER_STACK,
} rm_referrer_kind;

// A weak variable that the runtime will clear when the object is deallocated.
typedef struct rm_weak_referrer {
    uint64_t address;
    rm_referrer_kind kind;
    const char *name;      // "Loader._cache", "gLastCache" or a local's name; may be null
    uint64_t holder;       // the object or block that it is part of, or 0
    const char *function;  // of the block or the stack frame; may be null
    rm_source_line source; // of the block
    const char *image;     // of a global
    uint32_t thread;       // of a stack slot
} rm_weak_referrer;

typedef struct rm_named_association {
    rm_association stored;
    const char *key_symbol; // null unless a symbol starts at the key
    rm_text key_text;       // of a key that is a selector or a string literal
    bool is_object;         // an `assign` value can be anything, or dangle
    rm_object value;
} rm_named_association;

// A list may hold only the first items of its total.
typedef struct rm_table_entries {
    // Why a table's entries are unknown; null when they are known.
    const rm_error *weak_error, *association_error;
    size_t weak_total, association_total;
    RM_ARRAY(rm_weak_referrer) weak;
    RM_ARRAY(rm_named_association) associations;
} rm_table_entries;

// Naming an item costs reads, so each list stops at `limit` items, or when the request must stop.
rm_table_entries rm_read_table_entries(rm_request *request, const rm_object *object, size_t limit);
