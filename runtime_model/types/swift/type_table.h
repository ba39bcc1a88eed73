// Making Swift's types. Each is kept once, so equal types are one pointer.
//
// What is passed in is copied. A type that is past a limit comes back as the unknown one.
#pragma once

#include "runtime_model/types/swift/declaration.h"

// A type with what only this folder knows about it.
typedef struct rm_stored_type {
    rm_type type;
    rm_swift_info info;
    struct rm_stored_type *next; // with the same hash
    size_t weight;               // no less than the length of its name
    unsigned depth;
    bool is_dependent; // it has a generic parameter or an associated type in it
    bool is_vague;     // it has the unknown type in it, and so stands for many

    bool has_read_fields;
    const rm_swift_field_list *fields;
    const uint64_t *offsets;
    uint64_t searched_at; // one more than the snapshot in which its metadata was looked for
} rm_stored_type;

static inline rm_stored_type *rm_stored(const rm_type *type) {
    return (rm_stored_type *)type;
}

// A list of members that is being made, in the request's arena.
typedef __typeof__((rm_type){0}.members) rm_member_list;

static inline void rm_add_member(rm_request *request, rm_member_list *list, const char *name,
                                 const rm_type *type) {
    RM_PUSH(request->arena, *list, (rm_member){.name = name, .type = (rm_type *)type});
}

// The type that equals `model`, whose `swift` may be null.
const rm_type *rm_intern_swift_type(rm_request *request, rm_type model);

const rm_type *rm_unknown_swift_type(rm_request *request);
const rm_type *rm_swift_builtin(rm_request *request, const char *name);
const rm_type *rm_swift_parameter(rm_request *request, uint32_t depth, uint32_t index);
const rm_type *rm_swift_integer(rm_request *request, uint64_t value);
// An optional, or a thick metatype.
const rm_type *rm_wrap_swift_type(rm_request *request, rm_type_kind kind, const rm_type *element);
// A tuple or a pack.
const rm_type *rm_swift_list(rm_request *request, rm_type_kind kind, rm_member_list members);
// `declaration` may be null. Without `arguments` a generic type stays unbound.
const rm_type *rm_swift_nominal(rm_request *request, const rm_swift_declaration *declaration,
                                rm_member_list arguments);

// A member of a function has one of these as its name, or none.
#define RM_SWIFT_INOUT "inout "
#define RM_SWIFT_VARIADIC "..."

typedef struct rm_swift_function {
    rm_type_kind kind;
    rm_member_list parameters;
    const rm_type *result;
    bool is_async, throws, is_noescape;
} rm_swift_function;

const rm_type *rm_swift_function_type(rm_request *request, rm_swift_function function);
