// What follows from a Swift type's tree: its name, its bytes and the reference that it holds.
#pragma once

#include "runtime_model/types/type.h"

// "[String: App.User]?", in an allocation of its own. Ownership is not spelled. Null for a type
// that is unknown; a part that is unknown is "_".
char *rm_swift_type_name(rm_arena *arena, const rm_type *type);
// The length of that name; 0 where there is none.
size_t rm_swift_type_name_length(const rm_type *type);

// Swift's side of rm_lay_out_type: the constant C type with the same `size` bytes, or null.
const rm_type *rm_swift_storage(const rm_type *type, uint64_t size);

typedef struct rm_sole_reference {
    rm_strength strength; // unknown when the type is not known to hold exactly one reference
    uint64_t offset;      // of its word, within the value
} rm_sole_reference;

// The one reference in a value of this type, which takes `size` bytes.
rm_sole_reference rm_swift_reference_in(const rm_type *type, uint64_t size);
