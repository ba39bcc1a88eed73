// Objective-C type encodings: parsing them, laying them out, and spelling them as C.
#pragma once

#include "runtime_model/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define RM_MAX_TYPE_DEPTH 128

typedef enum rm_type_kind {
    RM_TYPE_OPAQUE, // clang encodes nothing for vectors and some other types
    RM_TYPE_VOID,
    RM_TYPE_FUNCTION,
    RM_TYPE_BOOL,
    RM_TYPE_SIGNED,
    RM_TYPE_UNSIGNED,
    RM_TYPE_FLOAT,
    RM_TYPE_COMPLEX,
    RM_TYPE_BITFIELD,
    RM_TYPE_OBJECT,
    RM_TYPE_BLOCK,
    RM_TYPE_CLASS,
    RM_TYPE_SELECTOR,
    RM_TYPE_C_STRING,
    RM_TYPE_POINTER,
    RM_TYPE_ARRAY,
    RM_TYPE_STRUCT,
    RM_TYPE_UNION,
} rm_type_kind;

typedef struct rm_member {
    const char *name; // null when the encoding gives none
    struct rm_type *type;
    bool is_anonymous; // a struct or union whose members C names as members of the enclosing one
    bool is_placed;    // false when the encoding fits more than one position
    uint64_t bit_offset;
    uint64_t trial_bit_offset; // rm_lay_out_type's scratch
} rm_member;

typedef struct rm_type {
    rm_type_kind kind;
    char code;        // the encoding's letter
    const char *name; // a scalar's C name, a struct's tag, an object's "Class<Protocol>"; or null
    bool is_const, is_atomic;
    struct rm_type *element; // of a pointer, an array or a complex number
    uint64_t count;          // an array's elements, or a bitfield's bits
    RM_ARRAY(rm_member) members;

    uint64_t size;       // of scalars always; of the rest after rm_lay_out_type
    uint64_t trial_size; // rm_lay_out_type's scratch
} rm_type;

// Parses one type and moves the cursor past it; a method encoding has a number next. Returns null
// for a malformed encoding.
rm_type *rm_parse_type(rm_arena *arena, const char **cursor);

// Finds the offsets inside a type whose real size and alignment are known. An encoding says nothing
// of packing or of a bitfield's declared type, so every rule that gives this size is tried, and
// only positions on which they agree count as placed. False when none gives this size.
bool rm_lay_out_type(rm_type *type, uint64_t size, uint64_t alignment, uint64_t long_double_size);

// The C declaration of `name`; with "" the type alone ("NSString *", "int[4]").
const char *rm_declare(rm_arena *arena, const rm_type *type, const char *name);

// An object or a block: what ARC counts.
static inline bool rm_is_reference(const rm_type *type) {
    return type->kind == RM_TYPE_OBJECT || type->kind == RM_TYPE_BLOCK;
}
