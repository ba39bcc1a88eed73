// Finding records in the images' Swift sections. A section is indexed when it is first searched.
#pragma once

#include "runtime_model/types/swift/store.h"

// The records of one section that are indexed.
#define RM_MAX_SWIFT_RECORDS (1 << 18)

typedef enum rm_swift_section {
    // These give context descriptors, by the hash of their own name.
    RM_SWIFT_TYPES,
    RM_SWIFT_NONCOPYABLE_TYPES,
    RM_SWIFT_PROTOCOLS,
    // Field descriptors, by the hash of the protocol's whole name.
    RM_SWIFT_OBJC_PROTOCOLS,
    // By rm_swift_record_key.
    RM_SWIFT_BUILTINS,
    RM_SWIFT_MULTI_PAYLOAD_ENUMS,
    RM_SWIFT_ASSOCIATED_TYPES,
} rm_swift_section;

// The same for every type of one declaration.
uint64_t rm_swift_record_key(const rm_type *type);

typedef struct rm_swift_record {
    uint64_t address;
    const struct rm_swift_record *next; // with the same key, in the same image
} rm_swift_record;

// Images are searched in this order: those that have one of the addresses, those that are named for
// the module, all that are not the system's, and the one that has `last_resort`.
typedef struct rm_swift_search {
    rm_swift_section section;
    uint64_t key;
    uint64_t near[2];     // either may be 0
    const char *module;   // may be null
    uint64_t last_resort; // may be 0
    bool is_near_only;

    // How far it has come; all zeros at first.
    size_t near_index, pass, image_index;
} rm_swift_search;

// The records with that key in the next image that has any; null after the last.
const rm_swift_record *rm_next_swift_records(rm_request *request, rm_swift_search *search);
