// The object that a Swift value stands for.
#pragma once

#include "runtime_model/types/swift/type_name.h"
#include "runtime_model/types/swift/value.h"

// Optionals and existentials around one value.
#define RM_MAX_SWIFT_WRAPPERS 16

typedef struct rm_swift_referent {
    enum { RM_REFERS_TO_NIL, RM_REFERS_TO_OBJECT, RM_REFERS_TO_VALUE } kind;
    uint64_t object;
    rm_swift_value value;
    bool has_expired; // it is nil because the object of a weak reference was deinitialized
} rm_swift_referent;

// Looks through optionals, existentials, and references of every strength.
bool rm_find_swift_referent(rm_request *request, rm_swift_value value, rm_swift_referent *referent);

// What a value is that is no object, and the pointer that can stand for it.
typedef struct rm_swift_pointee {
    const char *kind; // "a struct", "an array" and so on
    const char *role; // such as "storage"; null for a kind that has no heap object of its own
    bool has_pointer;
    uint64_t pointer;
} rm_swift_pointee;

rm_swift_pointee rm_find_swift_pointee(rm_request *request, rm_swift_value value);

// Eight bytes of a value, whose type the target may have given any size.
bool rm_read_swift_word(rm_request *request, rm_swift_value value, uint64_t offset, uint64_t *word);
// Whether the type is one of the standard library's structs that have these names. The list ends
// with a null.
bool rm_is_any_standard_struct(const rm_type *type, const char *const *names);
