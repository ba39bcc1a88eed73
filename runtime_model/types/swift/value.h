// Taking a Swift value apart. Only rm_open_swift_existential and a case's box lead to other memory.
#pragma once

#include "runtime_model/types/swift/layout.h"

typedef struct rm_swift_value {
    const rm_type *type;
    uint64_t address;     // where it is stored
    const uint8_t *bytes; // as many as its layout says, without the tags of enums around it
} rm_swift_value;

// Reads the bytes into the request's arena. Fails for a type without a layout.
bool rm_read_swift_value(rm_request *request, const rm_type *type, uint64_t address,
                         rm_swift_value *value);
// The same for the value in the box at an address.
bool rm_read_swift_box(rm_request *request, const rm_type *type, uint64_t box,
                       rm_swift_value *value);

// A field of a struct or an element of a tuple. Its type may have no layout, and then its bytes
// must not be read.
typedef struct rm_swift_part {
    const char *name; // null for an element without a label
    rm_swift_value value;
} rm_swift_part;

// False past the last one, and for any other kind of type.
bool rm_swift_part_of(rm_request *request, rm_swift_value whole, size_t index, rm_swift_part *part);

// What an enum holds. An optional's cases are "some" and "none".
typedef struct rm_swift_case {
    const char *name;
    rm_swift_value payload; // its type is null when the case has none
    uint64_t box;           // of an indirect case; `payload` is then inside it
} rm_swift_case;

// Fails when the bytes are no case of the enum.
bool rm_swift_case_of(rm_request *request, rm_swift_value value, rm_swift_case *found);
// The value inside, inline or in a box. A class-bound existential gives an AnyObject, and so does
// an error on Darwin, where it is an NSError.
bool rm_open_swift_existential(rm_request *request, rm_swift_value value, rm_swift_value *inner);

typedef enum rm_swift_reference_kind {
    RM_SWIFT_TO_OBJECT,     // or a box, or the storage of a string or a collection
    RM_SWIFT_TO_CONTEXT,    // of a closure, whose code is in the word before
    RM_SWIFT_TO_SIDE_ENTRY, // as a weak reference to a native object is
    RM_SWIFT_TO_UNKNOWN,    // a raw pointer, or a word of a part that cannot be laid out
} rm_swift_reference_kind;

typedef struct rm_swift_reference {
    uint64_t offset;  // of its word, within the value
    uint64_t pointer; // without flags or tags, and never 0
    rm_strength strength;
    rm_swift_reference_kind kind;
} rm_swift_reference;

typedef struct rm_swift_visitor {
    void *context;
    void (*visit)(void *context, rm_swift_reference reference);
} rm_swift_visitor;

// Visits every word of the value that may keep memory alive, in order. Each word of a part that
// cannot be laid out is visited, with an unknown strength. `size` is the room that the value has.
// It reads no memory but that of types.
void rm_each_swift_reference(rm_request *request, const rm_type *type, const uint8_t *bytes,
                             uint64_t size, rm_swift_visitor visitor);
// The reference at `offset` in every value of the type that has an address there; its `pointer` is
// the mask to apply to the word. False where the word is never a reference, or where that depends
// on the value.
bool rm_fixed_swift_reference(rm_request *request, const rm_type *type, uint64_t offset,
                              rm_swift_reference *reference);
// Whether the word at `offset` is a number, and so may be an address in disguise. A string's count
// and text are none. `size` bytes of the value are at `bytes`, which may be null for a type with
// fixed references.
bool rm_is_swift_number(rm_request *request, const rm_type *type, const uint8_t *bytes,
                        uint64_t size, uint64_t offset);
// ".origin.x" or ".detail.0": what to add to the value's name for the part at `offset`. Without
// `bytes`, it stops at an enum that has several payloads.
const char *rm_swift_path_to(rm_request *request, const rm_type *type, const uint8_t *bytes,
                             uint64_t offset);
