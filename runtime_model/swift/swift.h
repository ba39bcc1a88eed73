// Native Swift objects: those that Swift's runtime allocates and counts. A Swift subclass of
// NSObject is an ordinary instance. The types of Swift's fields are read in types/.
//
// Each kind of object has a file with its decoder. references.h gives what an object holds,
// contents.h what a string, a collection or a closure is, and symbols.h the names of functions.
//
// What must hold:
// - The count word holds the counts, the address of a side entry, or the mark of an immortal
//   object. Anything else gives an unknown count.
// - A side entry is believed only if it points back to its object.
// - A word that no type explains is a reference of unknown strength. It is never skipped.
#pragma once

#include "runtime_model/objc/objects/object.h"
#include "runtime_model/swift/counts.h"

extern const rm_decoder rm_swift_context_decoder, rm_swift_box_decoder, rm_swift_task_decoder;
extern const rm_decoder rm_swift_error_decoder, rm_swift_nserror_decoder;
extern const rm_decoder rm_swift_array_decoder, rm_swift_table_decoder, rm_swift_string_decoder;
extern const rm_decoder rm_swift_buffer_decoder;
// It claims every class that Swift counts, so it is asked after those.
extern const rm_decoder rm_swift_decoder;

// Whether the decoder's objects keep the contents of a collection or a string.
bool rm_is_swift_storage(const rm_decoder *decoder);

typedef struct rm_swift_side_entry {
    uint64_t object;
    rm_swift_counts counts;
    uint32_t weak; // with 1 for the unowned references, until the object is freed
} rm_swift_side_entry;

// It does not check that the object points back, which a freed one no longer does.
bool rm_read_swift_side_entry(rm_request *request, uint64_t address, rm_swift_side_entry *entry);
