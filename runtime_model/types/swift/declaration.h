// A class, struct, enum or protocol as it is declared, apart from any generic arguments.
//
// One that Swift defines is identified by its context descriptor. One that is imported, or whose
// descriptor is in no image, is identified by its name.
#pragma once

#include "runtime_model/types/swift/store.h"

// Generic types within generic types.
#define RM_MAX_SWIFT_LEVELS 16

#define RM_STANDARD_MODULE "Swift"
#define RM_IMPORTED_MODULE "__C"
// For what the importer makes up, such as a struct for an enum of error codes.
#define RM_SYNTHESIZED_MODULE "__C_Synthesized"

typedef struct rm_swift_declaration {
    // RM_TYPE_OPAQUE for what only holds types: a module, an extension, a function.
    rm_type_kind kind;
    const char *module;
    const struct rm_swift_declaration *parent; // the nearest type around it, or null
    const char *own_name;                      // "Inner"
    const char *name;                          // "App.Outer.Inner"

    uint64_t descriptor; // 0 for one that is known by name
    uint32_t flags;      // of that descriptor
    uint64_t origin;     // an address in the image that defines it, or that first named it
    bool is_imported, is_objc;

    // Generic parameters, with those of the types around it. A parameter's depth is its level.
    uint64_t generic_header; // 0 without one
    unsigned parameter_count, level_count;
    uint16_t level_ends[RM_MAX_SWIFT_LEVELS];
} rm_swift_declaration;

// Null when the descriptor cannot be read.
const rm_swift_declaration *rm_swift_declaration_at(rm_request *request, uint64_t descriptor);
// The same, but an imported type is left as this one of its descriptors has it.
const rm_swift_declaration *rm_read_swift_context(rm_request *request, uint64_t descriptor);
// The name that manglings use for the type or protocol, in the request's arena; or null.
const char *rm_read_swift_context_name(rm_request *request, uint64_t descriptor);

// How a mangling names a declaration.
typedef struct rm_swift_name {
    rm_type_kind kind;
    const char *module;
    const rm_swift_declaration *parent;
    const char *own_name;
    uint64_t origin;
    bool is_objc;            // a protocol that is known to be Objective-C's
    bool is_alias;           // a C typedef, whose kind the mangling does not tell
    unsigned own_parameters; // where the mangling shows them
} rm_swift_name;

// The declaration that is known by this name alone. Null when the name is too long.
const rm_swift_declaration *rm_name_swift_declaration(rm_request *request, rm_swift_name name);
// The one with that name's descriptor, if an image has it; else as above.
const rm_swift_declaration *rm_find_swift_declaration(rm_request *request, rm_swift_name name);
// Each image that uses an imported type has a descriptor of its own. They all give one declaration.
const rm_swift_declaration *rm_name_imported_context(rm_request *request,
                                                     const rm_swift_declaration *context);
// One of the descriptors of an imported type, which has its fields; or null.
const rm_swift_declaration *rm_find_imported_context(rm_request *request,
                                                     const rm_swift_declaration *declaration);

// For the two files behind this header. Fills in `name` and what follows from the module, and puts
// the texts in the store. False when the name is too long.
bool rm_complete_swift_declaration(rm_request *request, rm_swift_declaration *declaration);
// Gives it `count` parameters in all, as a new level if that is more than it has.
bool rm_add_swift_level(rm_swift_declaration *declaration, unsigned count);
void rm_inherit_swift_levels(rm_swift_declaration *inner, const rm_swift_declaration *outer);

static inline bool rm_is_standard_declaration(const rm_swift_declaration *declaration,
                                              const char *name) {
    return strcmp(declaration->name, name) == 0 && !declaration->is_imported;
}
