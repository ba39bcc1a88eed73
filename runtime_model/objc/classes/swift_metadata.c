#include "runtime_model/objc/classes/swift_metadata.h"

#include "runtime_model/objc/classes/swift_descriptor.h"
#include "runtime_model/objc/classes/swift_layouts.h"
#include "runtime_model/types/swift/abi.h"
#include "runtime_model/types/swift/reflection.h"
#include "runtime_model/types/swift/type_name.h"

static const char what[] = "Swift's metadata";

static const struct {
    uint64_t first_word;
    const char *name;
} heap_kinds[] = {
    [RM_SWIFT_INSTANCE] = {RM_SWIFT_KIND_CLASS, NULL},
    [RM_SWIFT_CONTEXT] = {RM_SWIFT_KIND_CONTEXT, "Swift context"},
    [RM_SWIFT_GENERIC_BOX] = {RM_SWIFT_KIND_GENERIC_BOX, "Swift box"},
    [RM_SWIFT_ERROR_BOX] = {RM_SWIFT_KIND_ERROR, "Swift error"},
    [RM_SWIFT_TASK] = {RM_SWIFT_KIND_TASK, "Swift task"},
};

static bool find_heap_kind(uint64_t first_word, rm_swift_heap_kind *kind) {
    for (size_t i = 0; i < RM_COUNT_OF(heap_kinds); i++)
        if (heap_kinds[i].first_word == first_word) {
            *kind = (rm_swift_heap_kind)i;
            return true;
        }
    return false;
}

bool rm_is_swift_only_header(const rm_request *request, const rm_class_header *header) {
    rm_swift_heap_kind kind;
    if (!request->abi->has_objc)
        return true;
    if (!request->abi->has_swift || !find_heap_kind(header->first_word, &kind))
        return false;
    // An objc_class can lack its metaclass too. It has a pointer where Swift has these flags.
    uint64_t flags = header->cache[0];
    return kind != RM_SWIFT_INSTANCE || (flags && flags <= RM_CLASS_FLAG_BITS);
}

static bool refuse(rm_request *request, const rm_class *cls, const char *reason) {
    return rm_fail(request, RM_INVALID, cls->address, RM_ADDRESS " is not %s: %s", cls->address,
                   what, reason);
}

static bool check_destructor(rm_request *request, const rm_class *cls) {
    uint64_t destructor;
    if (!rm_read_word(request, cls->address - RM_HEAP_METADATA_PREFIX, what, &destructor))
        return false;
    rm_region segment;
    if (!rm_segment_at(request, rm_strip_code(request, destructor), &segment) ||
        segment.is_writable)
        return refuse(request, cls, "its destructor is not code");
    return true;
}

static bool is_alignment_mask(uint32_t mask) {
    return (mask & (mask + 1)) == 0;
}

// The size is 0 until the runtime has laid out the class.
static bool is_possible_size(uint32_t size) {
    return size == 0 || (size >= RM_HEAP_OBJECT_SIZE && size <= RM_MAX_INSTANCE_SIZE);
}

static bool read_native_class(rm_request *request, rm_class *cls) {
    const rm_swift_class_form *form = rm_swift_class_form_of(RM_SWIFT_KIND_CLASS);
    uint8_t bytes[RM_NATIVE_CLASS_SIZE];
    if (!rm_read(request, cls->address, sizeof bytes, what, bytes))
        return false;
    uint32_t flags = rm_u32(bytes + form->flags);
    if (flags > RM_CLASS_FLAG_BITS || !(flags & RM_CLASS_USES_SWIFT_COUNTS) ||
        rm_u32(bytes + form->flags + RM_INSTANCE_ADDRESS_POINT_AFTER_FLAGS) != 0)
        return refuse(request, cls, "its flags are not a class's");
    uint32_t size = rm_u32(bytes + form->instance_size);
    uint32_t mask = rm_u16(bytes + form->instance_size + RM_ALIGNMENT_MASK_AFTER_SIZE);
    if (!is_possible_size(size) || !is_alignment_mask(mask))
        return refuse(request, cls, "its instance size is impossible");
    uint64_t class_size = rm_u32(bytes + form->class_size);
    uint64_t prefix = rm_u32(bytes + form->class_size + RM_CLASS_ADDRESS_POINT_AFTER_SIZE);
    if (prefix < RM_HEAP_METADATA_PREFIX || class_size < prefix + sizeof bytes)
        return refuse(request, cls, "its own size is impossible");
    cls->superclass_address = rm_strip(request, rm_u64(bytes + RM_CLASS_SUPERCLASS));
    cls->swift_record = rm_strip_code(request, rm_u64(bytes + form->descriptor));
    cls->is_realized = size != 0;
    cls->unaligned_size = size ? size : RM_HEAP_OBJECT_SIZE;
    return true;
}

static bool read_box(rm_request *request, rm_class *cls) {
    uint8_t bytes[RM_BOX_METADATA_SIZE];
    if (!rm_read(request, cls->address, sizeof bytes, what, bytes))
        return false;
    cls->swift_value_offset = rm_u32(bytes + RM_BOX_METADATA_OFFSET);
    cls->swift_record = rm_strip_code(request, rm_u64(bytes + RM_BOX_METADATA_RECORD));
    if (cls->swift_value_offset > RM_MAX_INSTANCE_SIZE)
        return refuse(request, cls, "the offset of its contents is impossible");
    if (cls->swift_kind == RM_SWIFT_CONTEXT)
        return !cls->swift_record || rm_is_in_image(request, cls->swift_record) ||
               refuse(request, cls, "its capture descriptor is in no image");
    return (cls->swift_value_offset >= RM_HEAP_OBJECT_SIZE && cls->swift_record >= RM_PAGE &&
            cls->swift_record % 8 == 0) ||
           refuse(request, cls, "it has no type of value");
}

bool rm_read_swift_only_class(rm_request *request, rm_class *cls) {
    uint64_t first_word;
    if (!rm_read_word(request, cls->address, what, &first_word))
        return false;
    if (!find_heap_kind(first_word, &cls->swift_kind))
        return refuse(request, cls, "its kind is not that of an object");
    cls->is_swift_only = cls->is_swift = cls->is_stable_swift = cls->uses_swift_counts = true;
    cls->instance_start = RM_HEAP_OBJECT_SIZE;
    if (cls->swift_kind == RM_SWIFT_INSTANCE)
        return read_native_class(request, cls) && check_destructor(request, cls);

    cls->is_realized = true;
    cls->unaligned_size = RM_HEAP_OBJECT_SIZE;
    bool is_generic_box = cls->swift_kind == RM_SWIFT_GENERIC_BOX;
    if (!is_generic_box && !rm_is_in_image(request, cls->address))
        return refuse(request, cls, "it is in no image");
    if ((is_generic_box || cls->swift_kind == RM_SWIFT_CONTEXT) && !read_box(request, cls))
        return false;
    return check_destructor(request, cls);
}

// The compiler's metadata of a singleton can have its size before it has its fields' offsets.
static bool check_descriptor(rm_request *request, rm_class *cls) {
    rm_class_descriptor descriptor;
    if (!rm_read_class_descriptor(request, cls->swift_record, &descriptor))
        return false;
    if (!descriptor.is_generic && !descriptor.cache && !rm_is_in_image(request, cls->address))
        return refuse(request, cls, "it is a copy");
    if (descriptor.has_superclass && !cls->superclass_address)
        cls->is_realized = false;
    if (descriptor.is_generic || !descriptor.cache)
        return true;
    uint64_t completed;
    if (!rm_read_word(request, descriptor.cache, what, &completed))
        return false;
    cls->is_realized &= completed == cls->address;
    return true;
}

const char *rm_name_from_swift_metadata(rm_request *request, const rm_class *cls) {
    const rm_type *type = rm_swift_type_of_class(request, cls);
    if (!type || type->kind != RM_TYPE_SWIFT_CLASS)
        return NULL;
    return rm_swift_type_name(request->arena, type);
}

bool rm_name_swift_only_class(rm_request *request, rm_class *cls) {
    if (cls->swift_kind != RM_SWIFT_INSTANCE) {
        cls->name = heap_kinds[cls->swift_kind].name;
        return true;
    }
    if (!check_descriptor(request, cls))
        return false;
    size_t failures = request->reads.failures;
    const char *name = rm_name_from_swift_metadata(request, cls);
    // The class is kept, so its name must not rest on a read that may work next time.
    if (request->reads.failures != failures)
        return rm_fail_read(request, cls->swift_record, "the name of a Swift class");
    cls->name = name;
    return name || refuse(request, cls, "its name cannot be read");
}

bool rm_check_swift_superclass(rm_request *request, const rm_class *cls,
                               const rm_class *superclass) {
    if (!superclass || (!cls->is_swift_only && !superclass->is_swift_only))
        return true;
    bool is_same_form = cls->is_swift_only == superclass->is_swift_only &&
                        superclass->swift_kind == RM_SWIFT_INSTANCE;
    bool is_smaller = cls->is_realized && cls->unaligned_size < superclass->unaligned_size;
    if (is_same_form && !is_smaller)
        return true;
    return rm_fail(request, RM_INVALID, cls->address,
                   "the class at " RM_ADDRESS " cannot inherit from " RM_ADDRESS, cls->address,
                   superclass->address);
}

const rm_type *rm_swift_type_of_class(rm_request *request, const rm_class *cls) {
    if (cls->swift_kind == RM_SWIFT_GENERIC_BOX)
        return rm_swift_type_of_metadata(request, cls->swift_record);
    if (cls->swift_kind != RM_SWIFT_INSTANCE || !cls->swift_record)
        return NULL;
    // Such a class is not generic, and may not have the bit of Swift's stable metadata yet.
    if (!cls->is_swift_only && !cls->is_realized)
        return rm_swift_type_of_descriptor(request, cls->swift_record);
    return rm_swift_type_of_metadata(request, cls->address);
}
