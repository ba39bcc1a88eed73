// A box that the runtime made, for a variable, a case or an existential of a generic type. Each
// type that is boxed has metadata of its own.
#include "runtime_model/swift/decoder.h"

static void build(rm_shape_builder *b) {
    rm_add_swift_field(b, "value", rm_swift_type_of_metadata(b->request, b->cls->swift_record));
}

static bool find_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    *shape = rm_build_shape(instance, NULL, 0, build);
    return true;
}

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->swift_kind == RM_SWIFT_GENERIC_BOX;
}

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_swift_box_decoder = {RM_SWIFT_OBJECT, .has_tail = true, .claims = claims,
                                         .swift = &contents};
