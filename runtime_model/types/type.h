// The type tree, and Objective-C's side of it: parsing type encodings and spelling them as C.
#pragma once

#include "runtime_model/base/arena.h"
#include "runtime_model/types/strength.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Types within types, in one encoding.
#define RM_MAX_TYPE_DEPTH 128

typedef enum rm_type_kind {
    RM_TYPE_OPAQUE, // unknown: clang encodes nothing for vectors, and not every mangling is read
    RM_TYPE_VOID,
    RM_TYPE_FUNCTION,
    RM_TYPE_BOOL,
    RM_TYPE_SIGNED,
    RM_TYPE_UNSIGNED,
    RM_TYPE_FLOAT,
    RM_TYPE_COMPLEX,  // `count` is 2, of `element`
    RM_TYPE_BITFIELD, // `count` bits
    RM_TYPE_OBJECT,   // `name` is "Class<Protocol>", or null
    RM_TYPE_BLOCK,
    RM_TYPE_CLASS,
    RM_TYPE_SELECTOR,
    RM_TYPE_C_STRING,
    RM_TYPE_POINTER, // to `element`
    RM_TYPE_ARRAY,   // `count` of `element`
    RM_TYPE_STRUCT,  // `name` is the tag, or null
    RM_TYPE_UNION,
    RM_TYPE_CXX, // a class of C++'s standard library, as `cxx` says; `element` is what it holds

    // Swift's kinds come last. The first three have a `name`, such as "App.User", and their generic
    // arguments as `members`, the outermost type's first.
    RM_TYPE_SWIFT_CLASS,
    RM_TYPE_SWIFT_STRUCT,
    RM_TYPE_SWIFT_ENUM,
    RM_TYPE_SWIFT_PROTOCOL,
    // A captured variable's box is a Builtin.NativeObject with that variable's type as `element`.
    RM_TYPE_SWIFT_BUILTIN,     // `name` is "Builtin.Int64", "Builtin.BridgeObject" and so on
    RM_TYPE_SWIFT_PARAMETER,   // a generic parameter that is not bound
    RM_TYPE_SWIFT_ASSOCIATED,  // the type `name` of `element`, which is not resolved
    RM_TYPE_SWIFT_PACK,        // a variadic generic argument: any number of `members`
    RM_TYPE_SWIFT_EXPANSION,   // `element`, repeated for each type of a pack that is not bound
    RM_TYPE_SWIFT_INTEGER,     // a generic argument that is the number `count`
    RM_TYPE_SWIFT_OPTIONAL,    // of `element`
    RM_TYPE_SWIFT_METATYPE,    // of `element`
    RM_TYPE_SWIFT_TUPLE,       // of `members`, whose names are the labels
    RM_TYPE_SWIFT_EXISTENTIAL, // `members` are its superclass and protocols; Any has none
    RM_TYPE_SWIFT_OWNERSHIP,   // `element`, held as `ownership` says
    // Functions: `members` are the parameters, `element` is the result, and `name` has the effects,
    // such as " async throws". One that cannot escape has RM_UNRETAINED as its `ownership`.
    RM_TYPE_SWIFT_CLOSURE,
    RM_TYPE_SWIFT_BLOCK,      // @convention(block)
    RM_TYPE_SWIFT_C_FUNCTION, // @convention(c)
} rm_type_kind;

typedef struct rm_member {
    const char *name; // null when it has none, or the encoding leaves it out
    struct rm_type *type;
    bool is_anonymous; // a struct or union whose members C names as members of the enclosing one
    bool is_placed;    // false when the encoding fits more than one position
    uint64_t bit_offset;
} rm_member;

// What only a Swift type has. Some of it is worked out on first use.
typedef struct rm_swift_info {
    rm_arena *arena;     // owns the type
    uint64_t descriptor; // of a nominal type or a protocol; 0 for one that is imported
    uint64_t metadata;   // 0 until it is known
    bool is_objc;        // a class or a protocol of Objective-C's
    bool is_standard;    // declared in the module Swift
    bool is_imported;    // from C or Objective-C, so Swift's rules of layout do not apply
    const struct rm_swift_declaration *declaration; // of a nominal type or a protocol

    // Of a metatype.
    bool is_thin;        // it has one value, and takes no room
    bool is_existential; // "P.Type", which may hold any type that conforms

    // Of an existential, or of the metatype of one.
    bool is_class_bound, is_error;
    bool is_native; // its object is known to be counted by Swift
    unsigned witness_tables;

    const struct rm_swift_layout *layout;
} rm_swift_info;

// The kind says which fields are in use.
typedef struct rm_type {
    rm_type_kind kind;
    rm_strength ownership;
    char code; // the encoding's letter
    bool is_const, is_atomic;
    const char *name;
    struct rm_type *element;
    uint64_t count;
    RM_ARRAY(rm_member) members;
    uint64_t size;      // of C's scalars always; of its other types after rm_lay_out_type
    uint64_t alignment; // of RM_TYPE_CXX, and of every type that one holds; 0 if that is not known
    rm_swift_info *swift;
    const struct rm_cxx_class *cxx;
} rm_type;

// The types that one letter encodes, by that letter. Every other entry is all zeros.
extern const rm_type rm_simple_types[128];

// Parses one type and moves the cursor past it; a method encoding has a number next. Returns null
// for a malformed encoding.
rm_type *rm_parse_type(rm_arena *arena, const char **cursor);

// The C declaration of `name`; with "" the type alone ("NSString *", "int[4]").
const char *rm_declare(rm_arena *arena, const rm_type *type, const char *name);

// An object or a block: what ARC counts.
static inline bool rm_is_reference(const rm_type *type) {
    return type->kind == RM_TYPE_OBJECT || type->kind == RM_TYPE_BLOCK;
}

// A struct or a union.
static inline bool rm_is_record(const rm_type *type) {
    return type->kind == RM_TYPE_STRUCT || type->kind == RM_TYPE_UNION;
}

static inline bool rm_is_swift_type(const rm_type *type) {
    return type->kind >= RM_TYPE_SWIFT_CLASS;
}

// Whether it is the struct of that name in Swift's standard library, with any generic arguments.
static inline bool rm_is_standard_struct(const rm_type *type, const char *name) {
    return type->kind == RM_TYPE_SWIFT_STRUCT && type->swift->is_standard &&
           strcmp(type->name, name) == 0;
}
