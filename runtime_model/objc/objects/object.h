// Objects, and the decoders that read them.
//
// Each kind of object has one decoder, which gives its fields, its references, its count and a
// summary. Every command goes through it, so no two can disagree. A new kind is a new decoder and
// a line in the list in inspect/identify.c.
#pragma once

#include "runtime_model/objc/abi/isa.h"
#include "runtime_model/objc/classes/ivars.h"
#include "runtime_model/objc/objects/elements.h"
#include "runtime_model/objc/objects/held.h"
#include "runtime_model/objc/objects/object_value.h"
#include "runtime_model/objc/objects/retain_count.h"
#include "runtime_model/objc/objects/tagged.h"

typedef enum rm_object_kind {
    RM_NIL,
    RM_INSTANCE,
    RM_CLASS_OBJECT,
    RM_METACLASS_OBJECT,
    RM_TAGGED_POINTER,
} rm_object_kind;

typedef struct rm_object {
    rm_object_kind kind;
    uint64_t address;         // without a memory tag
    uint64_t pointer;         // as it was given
    const rm_class *cls;      // what the isa points to; null for nil
    const rm_class *as_class; // the object itself, when it is a class or a metaclass
    const struct rm_decoder *decoder;
    rm_isa isa;       // not for nil or a tagged pointer
    rm_tagged tagged; // only for a tagged pointer
    bool is_freed;    // when it could not be identified: the allocator says that the memory is free
} rm_object;

// The part of an object that has fixed offsets. The layout gives the slot, the strength and the
// label of each reference there. All objects of one class, or blocks of one literal, have the same.
typedef struct rm_fields {
    const rm_instance_layout *layout;
    const rm_class *cls; // whose ivars they are: the object's own class, or what a zombie was
    uint64_t size;
    bool is_allocation_size; // `size` is what was asked of malloc
    bool has_doubtful_types; // the values may be of other types than their fields say
    const char *caveat;      // why the fields are not the whole truth, or null
} rm_fields;

// What says most about an object, after its class. Any part may be missing.
typedef struct rm_summary {
    rm_text text;         // of a string, in UTF-8
    uint64_t text_object; // the string whose text it has, which the caller has to identify
    rm_object_value value;
    uint64_t code;         // of a closure
    const char *symbol;    // at `code`; without one, where that is in its image
    const char *function;  // that the closure is written in
    rm_source_line source; // of the literal
    // It is a block whose two captures are a Swift closure. `symbol` and `source` are then that
    // closure's, and so differ between blocks of one literal.
    bool wraps_swift_closure;
} rm_summary;

typedef struct rm_decoder {
    const char *trait; // "block", "swift"; null for what is nothing but Objective-C
    bool is_dead;      // it stands where an object was
    bool is_closure;   // its fields are captures, and follow from its code rather than its class
    bool is_constant;  // the compiler made it, in an image
    // Something other than the Objective-C runtime allocates it. So its class need not be realized,
    // and its padding need not be zero.
    bool has_own_allocator;
    bool has_hidden_fields; // it holds more than its class describes
    bool has_tail;          // an instance may be larger than its class says
    bool has_value; // its summary may tell what it stands for, and its fields are known without it

    // Whether this is the decoder for instances of the class.
    bool (*claims)(rm_request *request, const rm_class *cls);
    // Never fails: what cannot be read lowers the certainty.
    rm_retain_count (*count)(rm_request *request, const rm_object *object);

    // Each of the rest is null where it does not apply.

    bool (*read_fields)(rm_request *request, const rm_object *object, rm_fields *fields);
    bool (*summarize)(rm_request *request, const rm_object *object, rm_summary *summary);
    // For memory that merely starts with an isa: whether the header is that of a live heap object.
    bool (*looks_alive)(rm_request *request, const rm_object *object);
    // What a value of the count's `word` says.
    rm_count_state (*decode_count_word)(rm_request *request, uint64_t value);
    const rm_element_decoder *elements;
    // Adds to the list. After a failure the list is of no use, and the object's words are unknown.
    bool (*list_held)(rm_request *request, const rm_object *object, rm_held_list *list);
    // Whether it keeps itself alive, as a task does until it finishes. `bytes` is its whole block.
    bool (*is_root)(rm_request *request, const rm_object *object, const uint8_t *bytes,
                    uint64_t size);
    const struct rm_swift_contents *swift; // for swift/references.h
} rm_decoder;

extern const rm_decoder rm_nil_decoder, rm_class_object_decoder, rm_instance_decoder;

static inline rm_retain_count rm_count_retains(rm_request *request, const rm_object *object) {
    return object->decoder->count(request, object);
}

// An object with nothing to summarize is no failure.
bool rm_summarize(rm_request *request, const rm_object *object, rm_summary *summary);

// For other decoders, whose objects are in part ordinary instances.

bool rm_read_instance_fields(rm_request *request, const rm_object *object, rm_fields *fields);
rm_retain_count rm_count_instance(rm_request *request, const rm_object *object);
bool rm_instance_looks_alive(rm_request *request, const rm_object *object);
rm_count_state rm_decode_isa_count(rm_request *request, uint64_t value);

// A field that no ivar list describes. Its encoding is "" where it has no type.
typedef struct rm_fixed_field {
    const char *name, *encoding;
    uint64_t offset, size;
} rm_fixed_field;

rm_instance_layout *rm_layout_of_fields(rm_arena *arena, const rm_class *owner,
                                        const rm_fixed_field *fields, size_t count);
// Appends one. The result lasts until the next is added.
rm_ivar *rm_add_field(rm_arena *arena, rm_instance_layout *layout, const rm_class *owner,
                      rm_fixed_field field);
