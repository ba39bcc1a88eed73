// The names of Swift's types and protocols, from their context descriptors.
#pragma once

#include "runtime_model/target/request.h"

// The types and extensions around one type.
#define RM_MAX_SWIFT_NESTING 16
// The name of one type or module, without its parents'.
#define RM_MAX_SWIFT_IDENTIFIER 256

// "App.Outer.Inner", and one of the kinds in swift_layouts.h. Null when it cannot be read.
const char *rm_read_swift_context(rm_request *request, uint64_t address, size_t *steps_left,
                                  unsigned *kind);

// `name` inside `parent`. The standard library and imported C types go without their module.
const char *rm_qualify_swift_name(rm_arena *arena, const char *parent, const char *name);
