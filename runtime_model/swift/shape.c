// The fields of a Swift object: from its class, or put together for one that has no class.
#include "runtime_model/objc/classes/sizes.h"
#include "runtime_model/swift/decoder.h"
#include "runtime_model/types/swift/type_name.h"

// For one class. Further ones are made again each time.
enum { MOST_KEPT_SHAPES = 4096 };

typedef struct rm_swift_memo {
    rm_map shapes; // from the hash of a key to a kept_shape
} rm_swift_memo;

typedef struct kept_shape {
    rm_swift_shape shape;
    size_t key_count;
    uint64_t key[];
} kept_shape;

bool rm_shape_of_class(const rm_swift_instance *instance, rm_swift_tail tail,
                       rm_swift_shape *shape) {
    *shape = (rm_swift_shape){.layout = rm_layout_of(instance->request, instance->cls),
                              .size = rm_instance_size(instance->cls),
                              .tail = tail};
    return shape->layout != NULL;
}

bool rm_read_swift_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    rm_swift_instance instance = rm_swift_instance_of(request, object);
    rm_swift_shape shape;
    if (!object->decoder->swift->find_shape(&instance, &shape))
        return false;
    *fields = (rm_fields){.layout = shape.layout,
                          .cls = object->cls,
                          .size = rm_round_up(shape.size, 8),
                          .is_allocation_size = !object->decoder->has_tail,
                          .has_doubtful_types = shape.has_doubtful_types,
                          .caveat = shape.caveat};
    return true;
}

rm_ivar *rm_add_fixed_field(rm_shape_builder *builder, rm_fixed_field field) {
    builder->shape.size = field.offset + field.size;
    return rm_add_field(builder->arena, builder->layout, builder->cls, field);
}

rm_ivar *rm_add_swift_field(rm_shape_builder *builder, const char *name, const rm_type *type) {
    const rm_swift_layout *layout = rm_swift_layout_of(builder->request, type);
    if (!layout || layout->size.size > RM_MAX_INSTANCE_SIZE - builder->shape.size) {
        builder->shape.tail = RM_TAIL_UNKNOWN;
        builder->shape.caveat = rm_format(
            builder->arena, "the layout of %s is unknown, so nothing from there on is read", name);
        return NULL;
    }
    uint64_t alignment = rm_max(layout->size.alignment, 1);
    uint64_t offset = builder->shape.size;
    if (layout->size.size)
        offset = rm_round_up(offset, alignment);
    rm_ivar *field =
        rm_add_fixed_field(builder, (rm_fixed_field){name, "", offset, layout->size.size});
    field->alignment = alignment;
    field->type = type;
    field->type_name = rm_swift_type_name(builder->arena, type);
    field->is_laid_out = true;
    return field;
}

static uint64_t hash_key(const uint64_t *key, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = rm_hash_word(hash ^ key[i]);
    return hash;
}

static bool has_key(const kept_shape *kept, const uint64_t *key, size_t count) {
    return kept->key_count == count && (!count || !memcmp(kept->key, key, count * sizeof *key));
}

static const kept_shape *copy_shape(const rm_shape_builder *builder) {
    size_t key_size = builder->key_count * sizeof *builder->key;
    kept_shape *kept = rm_alloc(builder->arena, 1, sizeof *kept + key_size);
    kept->shape = builder->shape;
    kept->key_count = builder->key_count;
    if (key_size)
        memcpy(kept->key, builder->key, key_size);
    return kept;
}

rm_swift_shape rm_build_shape(const rm_swift_instance *instance, const uint64_t *key,
                              size_t key_count, void (*build)(rm_shape_builder *builder)) {
    rm_request *request = instance->request;
    rm_class_memos *memos = rm_memos_of(instance->cls);
    if (!memos->swift)
        memos->swift = rm_alloc(memos->arena, 1, sizeof *memos->swift);
    rm_map *shapes = &memos->swift->shapes;
    uint64_t hash = hash_key(key, key_count);
    const kept_shape *kept = rm_map_get(shapes, hash);
    if (kept && has_key(kept, key, key_count))
        return kept->shape;

    bool has_room = !kept && shapes->count < MOST_KEPT_SHAPES;
    size_t failures = request->reads.failures;
    rm_shape_builder builder = {.request = request,
                                .arena = has_room ? memos->arena : request->arena,
                                .cls = instance->cls,
                                .key = key,
                                .key_count = key_count};
    builder.layout = rm_layout_of_fields(builder.arena, instance->cls, NULL, 0);
    builder.layout->used = RM_SWIFT_HEADER_SIZE;
    builder.shape = (rm_swift_shape){.layout = builder.layout, .size = RM_SWIFT_HEADER_SIZE};
    build(&builder);
    if (has_room && request->reads.failures == failures)
        rm_map_put(memos->arena, shapes, hash, copy_shape(&builder));
    return builder.shape;
}
