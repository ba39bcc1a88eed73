// Turns an ivar's bytes into a typed value. Private to the dump.
#pragma once

#include "runtime_model/inspect/dump.h"

// A pointer whose referent has not been read yet.
typedef struct rm_unfollowed {
    const rm_value *value;
    const rm_ivar *ivar; // that it is part of
} rm_unfollowed;

typedef struct rm_value_reader {
    rm_request *request;
    uint64_t values, text;              // so far
    RM_ARRAY(rm_referent *) references; // every object met, in order
    RM_ARRAY(rm_unfollowed) unfollowed; // the pointers of the object being read
} rm_value_reader;

// Whether the dump has passed its limit of values or of text. Every later value then fails.
bool rm_is_dump_full(const rm_value_reader *reader);

// `bytes` is the whole instance.
bool rm_read_ivar_value(rm_value_reader *reader, const rm_instance_layout *layout,
                        const rm_ivar *ivar, const uint8_t *bytes, rm_value *value);

// Finds what the `unfollowed` pointers lead to. They are followed together, in few round trips.
bool rm_follow_pointers(rm_value_reader *reader);
