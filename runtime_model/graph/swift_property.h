// The stored property that a Swift reference is in, as the programmer declared it.
#pragma once

#include "runtime_model/graph/describe.h"

typedef struct rm_swift_property {
    const char *owner; // the class or the struct that declares it
    const rm_swift_field *field;
    bool needs_class_bound; // its type is a protocol that a struct could conform to as well
} rm_swift_property;

// The class's own property, whatever the link lies in within it. False when the link is in none.
bool rm_find_stored_property(const rm_graph *graph, rm_link link, rm_swift_property *property);
// The property whose whole value is the link, and that Swift would allow to be weak. It is the
// class's, or one of a struct inside it that comes from the same image.
bool rm_find_weakable_property(const rm_graph *graph, rm_link link, rm_swift_property *property);
