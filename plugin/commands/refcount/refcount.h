// All that `isa refcount` finds out, and its two views.
#pragma once

#include "plugin/command.h"

// Rows of each list in the text, without --all.
#define MAX_REFCOUNT_ROWS 20
// How far above a thread's stack pointer, in bytes and in frames, a weak variable is looked for.
#define MAX_WEAK_STACK_BYTES 67108864
#define MAX_WEAK_STACK_FRAMES 4096
// The longest string that names an association's key.
#define MAX_KEY_TEXT 256

typedef enum referrer_kind {
    REFERRER_UNKNOWN,
    REFERRER_IVAR,
    REFERRER_BLOCK,
    REFERRER_GLOBAL,
    REFERRER_STACK,
} referrer_kind;

typedef struct weak_referrer {
    uint64_t address;
    referrer_kind kind;
    const char *name;     // "Loader._cache", "gLastCache" or a local's name; may be null
    uint64_t holder;      // the object or block that it is part of, or 0
    const char *function; // of the block or the stack frame; may be null
    const char *image;    // of a global
    uint32_t thread;      // of a stack slot
} weak_referrer;

typedef struct named_association {
    rm_association stored;
    const char *key_symbol; // null unless a symbol starts at the key
    rm_text key_text;       // of a key that is a selector or a string literal
    bool is_object;         // an `assign` value can be anything, or dangle
    rm_object value;
} named_association;

typedef struct refcount_answer {
    rm_object object;
    rm_retain_count count;
    // A list may hold only the first items of its total.
    bool knows_weak, knows_associations;
    size_t weak_total, association_total;
    RM_ARRAY(weak_referrer) weak;
    RM_ARRAY(named_association) associations;
} refcount_answer;

typedef struct known_stack {
    rm_thread thread;
    RM_ARRAY(rm_stack_frame) frames;
} known_stack;

typedef RM_ARRAY(known_stack) known_stacks;

// What the search for one weak variable's name keeps for the next. All zeros to start with.
typedef struct weak_search {
    known_stacks stacks; // each thread's frames, as far as they have been unwound
    rm_range searched;   // memory that is known to hold no object's start
} weak_search;

weak_referrer name_weak_variable(invocation *call, weak_search *search, uint64_t address);
named_association name_association(invocation *call, rm_association stored);

void print_refcount_json(invocation *call, const refcount_answer *answer);
void print_refcount_text(invocation *call, const refcount_answer *answer);
