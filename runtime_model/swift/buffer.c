// Objects with a tail of which only their own code knows how much is in use: a ManagedBuffer's
// elements, the arguments in a key path, and the copies that bridging makes of a collection.
#include "runtime_model/swift/decoder.h"

static bool inherits_from(const rm_class *cls, const char *name) {
    while (cls && !rm_is_standard_class(cls, name))
        cls = cls->superclass;
    return cls != NULL;
}

static bool claims(rm_request *request, const rm_class *cls) {
    static const char *const names[] = {"ManagedBuffer", "PartialKeyPath", "__BridgingHashBuffer"};
    (void)request;
    for (size_t i = 0; cls->uses_swift_counts && i < RM_COUNT_OF(names); i++)
        if (inherits_from(cls, names[i]))
            return true;
    return false;
}

// Elements of any type may hide references: a buffer of bytes is the usual home of a custom layout.
static bool find_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    if (!rm_shape_of_class(instance, RM_TAIL_UNKNOWN, shape))
        return false;
    shape->caveat = "elements follow the fields, and nothing says which of them are in use";
    return true;
}

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_swift_buffer_decoder = {RM_SWIFT_OBJECT, .has_tail = true, .claims = claims,
                                            .swift = &contents};
