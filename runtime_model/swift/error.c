// The box of an `any Error`: the value's type, its witness tables, and then the value. With
// Objective-C the box is an NSError too, and is counted as one.
#include "runtime_model/swift/decoder.h"

static bool is_nserror(rm_request *request, const rm_class *cls) {
    (void)request;
    return strcmp(cls->name, "__SwiftNativeNSError") == 0;
}

static bool is_native(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->swift_kind == RM_SWIFT_ERROR_BOX;
}

static void add_value(rm_shape_builder *b, uint64_t start, uint64_t end) {
    rm_add_fixed_field(b, (rm_fixed_field){"type", "r^v", start, sizeof(uint64_t)});
    uint64_t tables = b->shape.size;
    rm_add_fixed_field(b, (rm_fixed_field){"conformances", "", tables, end - tables});
    uint64_t metadata = rm_strip(b->request, b->key[0]);
    rm_add_swift_field(b, "value", rm_swift_type_of_metadata(b->request, metadata));
}

static void build_native(rm_shape_builder *b) {
    add_value(b, RM_SWIFT_ERROR_TYPE, RM_SWIFT_ERROR_SIZE);
}

static void build_nserror(rm_shape_builder *b) {
    rm_add_fixed_field(b, (rm_fixed_field){"code", "q", RM_SWIFT_NSERROR_CODE, 8});
    rm_fixed_field objects[] = {{"domain", "@", RM_SWIFT_NSERROR_DOMAIN, 8},
                                {"userInfo", "@", RM_SWIFT_NSERROR_USER_INFO, 8}};
    for (size_t i = 0; i < RM_COUNT_OF(objects); i++)
        rm_add_fixed_field(b, objects[i])->strength = RM_STRONG;
    add_value(b, RM_SWIFT_NSERROR_TYPE, RM_SWIFT_NSERROR_SIZE);
}

static bool find_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    bool native = is_native(instance->request, instance->cls);
    uint64_t type;
    if (!rm_word_in_instance(instance, native ? RM_SWIFT_ERROR_TYPE : RM_SWIFT_NSERROR_TYPE, &type))
        return false;
    *shape = rm_build_shape(instance, &type, 1, native ? build_native : build_nserror);
    return true;
}

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_swift_error_decoder = {RM_SWIFT_OBJECT, .has_tail = true, .claims = is_native,
                                           .swift = &contents};

const rm_decoder rm_swift_nserror_decoder = {
    .has_tail = true,
    .claims = is_nserror,
    .count = rm_count_instance,
    .read_fields = rm_read_swift_fields,
    .looks_alive = rm_instance_looks_alive,
    .decode_count_word = rm_decode_isa_count,
    .swift = &contents,
};
