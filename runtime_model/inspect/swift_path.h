// The steps of a path through Swift values, such as `items[0].owner`. They read only what is
// stored, since anything else takes code to run. An object's properties are its ivars.
#pragma once

#include "runtime_model/inspect/swift_referent.h"
#include "runtime_model/swift/contents.h"

// The entries of a dictionary that are searched for a key.
#define RM_MAX_SEARCHED_KEYS 65536

typedef enum rm_swift_outcome {
    RM_STEP_FOUND,
    RM_STEP_MISSING,
    RM_STEP_UNSET,      // a lazy variable that has not been used yet
    RM_STEP_OTHER_CASE, // the enum is in `current_case`
    RM_STEP_NO_PAYLOAD, // it is in the case that was asked for, which has none
    RM_STEP_BRIDGED,    // the elements are in `bridged`, one of Foundation's collections
} rm_swift_outcome;

// Where the value of a variable called `name` is kept.
typedef enum rm_swift_storage_kind {
    RM_STORED_PLAINLY,
    RM_STORED_LAZILY,     // in an optional
    RM_STORED_IN_BACKING, // in `_name`, behind a getter
    RM_STORED_IN_WRAPPER, // in `_name.wrappedValue`
} rm_swift_storage_kind;

// Where one step leads. One that leads nowhere is no failure.
typedef struct rm_swift_step {
    rm_swift_outcome outcome;
    rm_swift_value value;
    rm_swift_storage_kind storage;
    const char *current_case;
    uint64_t bridged;
    uint64_t first, count; // an array's indexes
} rm_swift_step;

// From the storage of a variable to its value. It finds out whether a backing is a wrapper.
bool rm_step_into_swift_storage(rm_request *request, rm_swift_value storage,
                                rm_swift_storage_kind kind, rm_swift_step *step);

// A struct's stored property, a tuple's element, the payload of an enum's case, or `pointee`.
bool rm_step_to_swift_member(rm_request *request, rm_swift_value whole, const char *name,
                             rm_swift_step *step);

typedef RM_ARRAY(const char *) rm_swift_names;

// The members that lead somewhere from this value.
rm_swift_names rm_swift_member_names(rm_request *request, rm_swift_value value);

// Whether the type is an array of some kind, or a dictionary.
bool rm_is_swift_array(const rm_type *type);
bool rm_is_swift_dictionary(const rm_type *type);

bool rm_step_to_swift_element(rm_request *request, rm_swift_value array, uint64_t index,
                              rm_swift_step *step);
// The same from the object that has an array's elements.
bool rm_step_to_stored_element(rm_request *request, const rm_object *storage, uint64_t index,
                               rm_swift_step *step);

// A literal. Without quotes, digits may be either kind.
typedef struct rm_swift_key {
    const char *text;
    bool is_number;
    uint64_t number;
} rm_swift_key;

// Fails for keys that are neither strings nor integers, whose equality takes code to tell.
bool rm_step_to_swift_entry(rm_request *request, rm_swift_value dictionary, rm_swift_key key,
                            rm_swift_step *step);
