// What the decoders in this folder share.
#pragma once

#include "runtime_model/memory/memory.h"
#include "runtime_model/swift/contents.h"
#include "runtime_model/swift/layouts.h"
#include "runtime_model/swift/swift.h"

// One object, read from the bytes that a scan already has or else from the target. With neither an
// address nor bytes it stands for every instance of its class, and no read of it succeeds.
typedef struct rm_swift_instance {
    rm_request *request;
    const rm_class *cls;
    uint64_t address;
    const uint8_t *bytes; // its whole block, or null
    uint64_t size;        // of that block
} rm_swift_instance;

static inline rm_swift_instance rm_swift_instance_of(rm_request *request, const rm_object *object) {
    return (rm_swift_instance){.request = request, .cls = object->cls, .address = object->address};
}

bool rm_read_in_instance(const rm_swift_instance *instance, uint64_t offset, size_t size,
                         void *buffer);
bool rm_word_in_instance(const rm_swift_instance *instance, uint64_t offset, uint64_t *word);
// Fails when `count` items from `offset` on would not lie in the block. Where that is not known,
// they only have to fit in an address space.
bool rm_check_extent(const rm_swift_instance *instance, uint64_t offset, uint64_t count,
                     uint64_t stride);

typedef enum rm_swift_tail {
    RM_TAIL_PLAIN,   // there is none, or it has no references
    RM_TAIL_UNKNOWN, // any word of it may be one
    RM_TAIL_DECODED, // `visit_tail` knows
} rm_swift_tail;

// An object's fields, and what comes after them.
typedef struct rm_swift_shape {
    const rm_instance_layout *layout;
    uint64_t size;
    rm_swift_tail tail;
    bool has_doubtful_types; // the fields' words are of unknown strength, whatever their types say
    const char *caveat;
} rm_swift_shape;

typedef struct rm_swift_contents {
    bool is_storage; // of a collection or a string
    bool (*find_shape)(const rm_swift_instance *instance, rm_swift_shape *shape);
    // These are null where no tail is decoded. The first is given the object's bytes.
    bool (*visit_tail)(const rm_swift_instance *instance, rm_swift_visitor visitor);
    const char *(*name_in_tail)(const rm_swift_instance *instance, uint64_t offset);
    // Only for a collection: whether a live entry has a number there.
    bool (*is_number_in_tail)(const rm_swift_instance *instance, uint64_t offset);
} rm_swift_contents;

// The members of every decoder whose objects Swift counts.
#define RM_SWIFT_OBJECT                                                                            \
    .trait = "swift", .has_own_allocator = true, .count = rm_count_swift_object,                   \
    .read_fields = rm_read_swift_fields, .looks_alive = rm_swift_object_looks_alive,               \
    .decode_count_word = rm_decode_swift_count_word

// counts.c

rm_retain_count rm_count_swift_object(rm_request *request, const rm_object *object);
bool rm_swift_object_looks_alive(rm_request *request, const rm_object *object);
rm_count_state rm_decode_swift_count_word(rm_request *request, uint64_t value);

// shape.c

bool rm_read_swift_fields(rm_request *request, const rm_object *object, rm_fields *fields);
// The ivars of the instance's class, and then such a tail.
bool rm_shape_of_class(const rm_swift_instance *instance, rm_swift_tail tail,
                       rm_swift_shape *shape);

// Makes the shape that no class describes. Its fields are added in order.
typedef struct rm_shape_builder {
    rm_request *request;
    rm_arena *arena;
    const rm_class *cls;
    const uint64_t *key; // the words of the instance on which the shape depends
    size_t key_count;
    rm_instance_layout *layout;
    rm_swift_shape shape;
} rm_shape_builder;

// The class remembers what `build` makes of each key.
rm_swift_shape rm_build_shape(const rm_swift_instance *instance, const uint64_t *key,
                              size_t key_count, void (*build)(rm_shape_builder *builder));
// Each field lasts until the next is added.
rm_ivar *rm_add_fixed_field(rm_shape_builder *builder, rm_fixed_field field);
// Puts a value after the last field. Without a layout for it, the rest of the object is unknown,
// and the result is null.
rm_ivar *rm_add_swift_field(rm_shape_builder *builder, const char *name, const rm_type *type);

// Whether the class is the standard library's of that name, with any generic arguments.
bool rm_is_standard_class(const rm_class *cls, const char *name);
// A generic argument of a type, which may be null. Null when there is no such argument.
const rm_type *rm_swift_argument(const rm_type *type, size_t index);

// references.c. The instance has its bytes, and what is visited lies in them.

void rm_visit_swift_value(const rm_swift_instance *instance, const rm_type *type, uint64_t offset,
                          uint64_t size, rm_swift_visitor visitor);
// The word at `offset`, unless it is nil.
void rm_visit_strong_word(const rm_swift_instance *instance, uint64_t offset,
                          rm_swift_visitor visitor);
// As rm_is_swift_number, for the value at `start`. Both offsets are in the instance's block.
bool rm_is_number_in_value(const rm_swift_instance *instance, const rm_type *type, uint64_t start,
                           uint64_t offset);
// What to add to the name of the value at `start` for its part at `offset`, both in the instance.
const char *rm_path_in_instance(const rm_swift_instance *instance, const rm_type *type,
                                uint64_t start, uint64_t offset);
