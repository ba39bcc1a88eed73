// Instances of Swift's classes, and reading any object that Swift counts.
#include "runtime_model/swift/decoder.h"

// More than any process can address.
#define LARGEST_OBJECT (UINT64_C(1) << 48)

bool rm_check_extent(const rm_swift_instance *instance, uint64_t offset, uint64_t count,
                     uint64_t stride) {
    uint64_t room = instance->bytes ? instance->size : LARGEST_OBJECT;
    if (offset <= room && (!stride || count <= (room - offset) / stride))
        return true;
    return rm_fail(instance->request, RM_INVALID, instance->address,
                   "the contents of the Swift object at " RM_ADDRESS " do not fit in it",
                   instance->address);
}

bool rm_read_in_instance(const rm_swift_instance *instance, uint64_t offset, size_t size,
                         void *buffer) {
    if (!rm_check_extent(instance, offset, size, 1))
        return false;
    if (instance->bytes) {
        memcpy(buffer, instance->bytes + offset, size);
        return true;
    }
    if (!instance->address)
        return rm_fail(instance->request, RM_ABSENT, 0, "it differs from one instance to the next");
    return rm_read(instance->request, instance->address + offset, size, "a Swift object", buffer);
}

bool rm_word_in_instance(const rm_swift_instance *instance, uint64_t offset, uint64_t *word) {
    return rm_read_in_instance(instance, offset, sizeof *word, word);
}

bool rm_is_standard_class(const rm_class *cls, const char *name) {
    static const char module[] = "Swift.";
    if (!cls->uses_swift_counts)
        return false;
    // Only a name from Objective-C's runtime has this module. Other modules are always there.
    const char *own = cls->name;
    if (strncmp(own, module, strlen(module)) == 0)
        own += strlen(module);
    size_t length = strlen(name);
    return strncmp(own, name, length) == 0 && (own[length] == '\0' || own[length] == '<');
}

const rm_type *rm_swift_argument(const rm_type *type, size_t index) {
    return type && index < type->members.count ? type->members.items[index].type : NULL;
}

bool rm_is_swift_storage(const rm_decoder *decoder) {
    return decoder->swift && decoder->swift->is_storage;
}

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->uses_swift_counts;
}

static bool find_shape(const rm_swift_instance *instance, rm_swift_shape *shape) {
    return rm_shape_of_class(instance, RM_TAIL_PLAIN, shape);
}

static const rm_swift_contents contents = {.find_shape = find_shape};

const rm_decoder rm_swift_decoder = {RM_SWIFT_OBJECT, .claims = claims, .swift = &contents};
