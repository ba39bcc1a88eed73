// The books of one trace: each retain is paired with the release or the holder that accounts for
// it, and what stays unpaired is the evidence. Private to this folder.
//
// What must hold:
// - The surest pairs are made first: inside one function, then through one variable, and last
//   between functions, in the smallest part of the call tree that has both halves.
// - When a pair could as well have been made with another function's entry, whichever of the two is
//   left over has the other as a rival. An entry with a rival never makes a suspect.
// - An autorelease is entered where it was made, and a pool's releases are not entered at all.
#pragma once

#include "runtime_model/trace/blame/holders.h"
#include "runtime_model/trace/blame/verdict.h"

// Entries that are compared in one report. Past this there is no suspect.
#define RM_MAX_LEDGER_COMPARISONS 50000000

typedef enum rm_entry_role {
    RM_LOOSE,     // nothing in the code says what it is for
    RM_FOR_OWNER, // a retain that is stored, or the release of what a variable gives up
    RM_FOR_FRAME, // a retain by a function that still runs, or a release by one that already ran
    RM_HANDED_ON, // a retain that goes to a function which may keep it
} rm_entry_role;

typedef enum rm_variable_kind { RM_NO_VARIABLE, RM_GLOBAL, RM_FIELD } rm_variable_kind;

// Where a pointer is stored, in terms that hold from one function to another.
typedef struct rm_variable {
    rm_variable_kind kind;
    uint64_t offset; // a field's, or the address of a global
    // Any of these three may be unknown.
    uint64_t global;     // where the global starts; for a field, one that points to its holder
    uint64_t holder;     // the address of a field's holder
    const rm_class *cls; // that declares the ivar
    bool is_indexed;
    bool is_raw; // it is a void *
} rm_variable;

typedef RM_ARRAY(const rm_frame *) rm_frames;
typedef struct rm_ledger_entry rm_ledger_entry;
typedef RM_ARRAY(rm_ledger_entry *) rm_entry_list;

// All the runs of one of the program's functions that came by one path of calls.
typedef struct rm_activation {
    struct rm_activation *parent; // null for the root, which stands for no function
    const rm_function *function;
    const rm_function_flow *flow;
    const rm_frame *caller; // the parent's frame at the call
    const rm_call *call;    // null when it is not known, or a library lies between
    // Where it was when the trace began, and where it is at the end. 0 if it was not running.
    uint64_t was_at, running_at;
    const rm_frame *first_frame; // the innermost one at `was_at`
    rm_entry_list entries;       // its own, and then those that its callees leave loose
    rm_map aliases;              // its pointers that are known to be the object
    rm_map retaining_calls;      // in which a library, or a setter without a frame, retained it
    rm_map borrowed;             // those of them that it has autoreleased, or was returned so
    size_t index;
} rm_activation;

// The retains or the releases that one call made.
struct rm_ledger_entry {
    bool is_retain, is_autorelease;
    uint64_t count; // that are still unpaired
    rm_moments when;
    const rm_frame *frame; // that is charged; null when nobody was seen
    rm_activation *activation;
    const rm_call *call;       // may be null
    const rm_pointer *pointer; // likewise
    rm_entry_role role;
    rm_variable variable;
    const rm_flow_store *store;     // of a retain that the function's own instructions store
    const rm_flow_store *overwrite; // of the variable that a release is for
    bool is_by_library;             // which the frame only called
    bool is_unsure;     // the frame may not be the one that made it, or its purpose is unread
    bool may_be_pooled; // a retain that its function may autorelease
    bool is_borrowed;   // a release of what a callee returned autoreleased
    rm_frames rivals;
};

typedef struct rm_ledger {
    rm_arena *arena;
    rm_code_reader *reader;
    const rm_trace *trace;
    RM_ARRAY(rm_activation *) activations; // parents before their children
    rm_map activations_by_path;
    rm_map running; // the functions that are on a stack at the end
    rm_map classes; // of methods, by function
    rm_entry_list entries;
    rm_map go_betweens[2]; // functions with a release, or a retain, that pairs with another's
    uint64_t comparisons;
} rm_ledger;

static inline rm_tally rm_tally_of(const rm_ledger_entry *entry) {
    return entry->is_retain ? (rm_tally){.retains = entry->count}
                            : (rm_tally){.releases = entry->count};
}

// activations.c

// One of the program's functions in a backtrace.
typedef struct rm_stop {
    rm_activation *activation;
    const rm_frame *frame; // the innermost of the program's own that is inlined there
    size_t inner_count;    // frames of the backtrace that lie inside the function
} rm_stop;

typedef RM_ARRAY(rm_stop) rm_stops;

// Outermost first, after the root.
rm_stops rm_stops_of(rm_ledger *ledger, const rm_backtrace *backtrace);
rm_activation *rm_callee_activation(rm_ledger *ledger, rm_activation *parent, const rm_call *call,
                                    uint64_t start);
// The frame that is charged for a call.
const rm_frame *rm_frame_of_call(rm_ledger *ledger, const rm_call *call);
// The activation whose result the caller takes: this one, or one that passes its result on. Null if
// nobody takes it.
rm_activation *rm_last_to_return(rm_activation *activation);
// Follows an argument up to the caller that has it from elsewhere.
const rm_pointer *rm_trace_argument(rm_activation **activation, const rm_pointer *pointer);
// The callee's activation if it has one; else null.
rm_activation *rm_known_callee(const rm_ledger *ledger, const rm_activation *parent,
                               const rm_call *call, uint64_t start);

// variables.c

rm_variable rm_variable_at(rm_ledger *ledger, rm_activation *activation, rm_location slot);
rm_variable rm_variable_of_holder(rm_ledger *ledger, const rm_holder *holder);
// Null when that is not known.
const rm_ivar *rm_ivar_of_variable(rm_ledger *ledger, const rm_variable *field);
bool rm_is_self(const char *function, const rm_pointer *pointer);
// Whether more is known of it than an offset.
bool rm_is_named_variable(const rm_variable *variable);
bool rm_is_same_variable(const rm_variable *a, const rm_variable *b);
bool rm_may_be_same_variable(const rm_variable *a, const rm_variable *b);

// audit.c

// Whether the holder is an ivar of unknown strength that a method of its class releases.
bool rm_is_released_by_class(rm_ledger *ledger, const rm_holder *holder);
// For an ivar's retain or release whose other half never came: the methods that lack that half.
rm_frames rm_audit_class(rm_ledger *ledger, const rm_ledger_entry *entry);

// For a method's retain or release of self: the methods of its class that would undo it.
rm_frames rm_counterparts_on_self(rm_ledger *ledger, const rm_ledger_entry *entry);

// entries.c

rm_ledger_entry *rm_add_entry(rm_ledger *ledger, rm_ledger_entry entry);
void rm_enter_backtrace(rm_ledger *ledger, const rm_backtrace *backtrace);

// autoreleases.c

void rm_enter_gain(rm_ledger *ledger, const rm_pool_gain *gain);

// pairing.c

typedef bool rm_pair_test(const rm_ledger_entry *retain, const rm_ledger_entry *release);

// Pairs each release with the latest earlier retain that passes the test.
void rm_pair_off(rm_ledger *ledger, const rm_entry_list *entries, rm_pair_test *test);
void rm_add_rival(rm_ledger *ledger, rm_ledger_entry *entry, const rm_frame *rival);

// roles.c

// Pairs what can be paired inside the function, and gives each entry that is left its role. Its
// callees must have been settled.
void rm_settle_activation(rm_ledger *ledger, rm_activation *activation);
// Whether a retained result is neither released nor returned, nor kept where it is owned.
bool rm_is_lost(rm_ledger *ledger, const rm_ledger_entry *entry);

// ledger.c

// Makes every pair. Holders that account for a retain are marked so.
void rm_balance_ledger(rm_ledger *ledger, const rm_trace_ending *ending, rm_holders *holders);

// running.c

// Excuses an entry whose other half lies before the trace, or is still to come.
void rm_explain_by_frame(rm_ledger *ledger, rm_activation *activation, rm_ledger_entry *entry);
// Whether its function has stopped between this change and the store that goes with it.
bool rm_is_half_done(const rm_ledger_entry *entry);
// The references that running functions have yet to release.
uint64_t rm_references_in_frames(rm_ledger *ledger);

// owners.c

typedef struct rm_owner_count {
    uint64_t owners;    // that hold a retain each
    uint64_t in_frames; // those of them that are running functions
    uint64_t possible;  // variables and buffers that may
    uint64_t locals;    // variables on stacks
} rm_owner_count;

// The ledger must have been balanced.
rm_owner_count rm_count_owners(rm_ledger *ledger, const rm_holders *holders);
