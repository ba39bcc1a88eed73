// What Swift's strings, collections and closures hold.
#pragma once

#include "runtime_model/memory/memory.h"
#include "runtime_model/objc/objects/object.h"
#include "runtime_model/types/swift/value.h"

// A String, a Substring or a Character. One that is bridged from Objective-C sets `bridged` to
// that object instead, and otherwise it is 0.
bool rm_is_swift_string(const rm_type *type);
bool rm_read_swift_string(rm_request *request, rm_swift_value value, rm_text *text,
                          uint64_t *bridged);
// Adds the text that it will read. Returns the object that it is bridged from, or 0.
uint64_t rm_want_swift_string(rm_request *request, rm_batch *batch, rm_swift_value value);

typedef struct rm_swift_entry {
    rm_swift_value key; // only in a dictionary
    rm_swift_value element;
} rm_swift_entry;

typedef struct rm_swift_collection {
    rm_collection_kind kind;
    uint64_t storage; // the object that has the elements
    bool is_bridged;  // that is one of Foundation's collections, and nothing below is set
    uint64_t count;
    RM_ARRAY(rm_swift_entry) entries; // in storage order
} rm_swift_collection;

// An Array, a ContiguousArray, an ArraySlice, a Dictionary or a Set.
bool rm_is_swift_collection(const rm_type *type);
// Reads the entries from number `first` on, and at most `most` of them.
bool rm_read_swift_collection(rm_request *request, rm_swift_value value, uint64_t first,
                              uint64_t most, rm_swift_collection *collection);
// The same from the storage object, whose class gives the types. It fails for any other object.
bool rm_read_swift_storage(rm_request *request, const rm_object *storage, uint64_t first,
                           uint64_t most, rm_swift_collection *collection);
bool rm_is_swift_collection_storage(const rm_decoder *decoder);

// A closure as it was written, past the thunks and forwarders that the compiler puts in front.
typedef struct rm_swift_closure {
    uint64_t code;
    uint64_t context;     // 0, a context, or the one object that it captures
    const char *function; // null when no symbol names it
    rm_source_line source;
    // The compiler made it of a method's name or an autoclosure, so it has no capture list.
    bool is_implicit;
} rm_swift_closure;

// From the two words of a closure value. It never fails: what is not known stays empty.
rm_swift_closure rm_read_swift_closure(rm_request *request, uint64_t code, uint64_t context);

// What a weak reference leads to. `object` is 0 once that is deinitialized.
bool rm_follow_swift_weak(rm_request *request, rm_swift_reference reference, uint64_t *object);
