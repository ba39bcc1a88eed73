// Swift's types, from the reflection sections and from the metadata that the runtime has made.
//
// What must hold:
// - A type is never null. What is not understood is RM_TYPE_OPAQUE, as a whole or in that part, and
//   keeps its ownership.
// - Types belong to the process, and last until an image is unloaded. Equal types are one pointer.
//   Nothing that rests on a failed read is kept.
#pragma once

#include "runtime_model/target/request.h"
#include "runtime_model/types/type.h"

// About the characters that a type spells out to. A tree shares the parts that it repeats, so this
// is also what bounds a walk over it.
#define RM_MAX_SWIFT_TYPE_NAME 16384
// The levels of one type's tree.
#define RM_MAX_SWIFT_TYPE_DEPTH 64

// What generic parameters stand for.
typedef struct rm_swift_binding {
    const rm_type *parameter, *type;
} rm_swift_binding;

// The type that is mangled at an address. Its generic parameters are left unbound.
const rm_type *rm_swift_type_at(rm_request *request, uint64_t mangling);
// The same for a mangling without symbolic references: "SaySiG", or as debug info has it,
// "$sSaySiGD".
const rm_type *rm_swift_type_from_text(rm_request *request, const char *mangling);
// The type with its generic parameters, and their associated types, replaced.
const rm_type *rm_bind_swift_type(rm_request *request, const rm_type *type,
                                  const rm_swift_binding *bindings, size_t count);
// The type that metadata describes, with its generic arguments. It remembers that metadata.
const rm_type *rm_swift_type_of_metadata(rm_request *request, uint64_t metadata);
// The class, struct or enum of a context descriptor, without generic arguments.
const rm_type *rm_swift_type_of_descriptor(rm_request *request, uint64_t descriptor);
// A struct or an enum of the program's own, named with or without its module; or null.
const rm_type *rm_find_swift_value_type(rm_request *request, const char *name);
// The type's metadata, where it is known or cheap to find; else 0.
uint64_t rm_find_swift_metadata(rm_request *request, const rm_type *type);

// Whether a class is known to have no ancestor in Objective-C, and so is counted by Swift.
bool rm_is_native_swift_class(rm_request *request, const rm_type *type);

// A stored property of a class or a struct, or a case of an enum.
typedef struct rm_swift_field {
    const char *name;    // as written: "late", not "$__lazy_storage_$_late"
    const rm_type *type; // with the owner's generic arguments; null for a case without a payload
    const rm_type *declared; // the same without them
    bool is_indirect;        // a case whose payload is in a box
    bool is_lazy, is_constant;
} rm_swift_field;

typedef RM_ARRAY(rm_swift_field) rm_swift_field_list;

// In the order of the field descriptor: an enum's payload cases come first, and a class has only
// its own. Null when the type has no reflection data.
const rm_swift_field_list *rm_swift_fields_of(rm_request *request, const rm_type *type);

// The size that the compiler or the runtime has recorded for a type.
typedef struct rm_swift_size {
    uint64_t size, alignment, stride;
    uint32_t extra_inhabitants;
    bool is_bitwise_takable;
} rm_swift_size;

// From the value witnesses of the type's metadata, or else from a builtin type descriptor.
bool rm_recorded_swift_size(rm_request *request, const rm_type *type, rm_swift_size *size);
// One for each field of a struct, a tuple or a class, from complete metadata; else null.
const uint64_t *rm_recorded_swift_offsets(rm_request *request, const rm_type *type);

// The bits that all payloads of a multi-payload enum leave spare, from byte `offset` on.
typedef struct rm_swift_spare_mask {
    uint32_t offset, size;
    const uint8_t *bytes;
} rm_swift_spare_mask;

// False when the enum has no record of them. One that uses no spare bits has a `size` of 0.
bool rm_recorded_swift_spare_bits(rm_request *request, const rm_type *type,
                                  rm_swift_spare_mask *mask);
