#include "runtime_model/objc/classes/swift_descriptor.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/descriptor_layouts.h"

static const char what[] = "a Swift class's descriptor";

// The pointer to the cache is the first field of the generic header, and of the record of a
// singleton. Only the pointer to a resilient superclass can come before the latter.
static bool find_cache(rm_request *request, uint32_t flags, rm_class_descriptor *descriptor) {
    bool is_singleton = (flags & RM_TYPE_INITIALIZATION_MASK) == RM_TYPE_SINGLETON_INITIALIZATION;
    if (!descriptor->is_generic && !is_singleton)
        return true;
    uint64_t field = descriptor->address + RM_CLASS_DESCRIPTOR_SIZE;
    if (!descriptor->is_generic && (flags & RM_CLASS_HAS_RESILIENT_SUPERCLASS))
        field += sizeof(uint32_t);
    uint8_t offset[sizeof(uint32_t)];
    if (!rm_read(request, field, sizeof offset, what, offset))
        return false;
    descriptor->cache = rm_u32(offset) ? rm_relative(field, offset) : 0;
    return true;
}

bool rm_read_class_descriptor(rm_request *request, uint64_t address,
                              rm_class_descriptor *descriptor) {
    rm_region segment;
    if (address % sizeof(uint32_t) || !rm_segment_at(request, address, &segment))
        return rm_fail(request, RM_INVALID, address, "%s at " RM_ADDRESS " is in no image", what,
                       address);
    uint8_t bytes[RM_CLASS_DESCRIPTOR_SIZE];
    if (!rm_read(request, address, sizeof bytes, what, bytes))
        return false;
    uint32_t flags = rm_u32(bytes);
    if ((flags & RM_CONTEXT_KIND_MASK) != RM_CONTEXT_CLASS)
        return rm_fail(request, RM_INVALID, address, RM_ADDRESS " is not %s", address, what);
    *descriptor = (rm_class_descriptor){
        .address = address,
        .is_generic = flags & RM_CONTEXT_IS_GENERIC,
        .has_superclass = rm_u32(bytes + RM_CLASS_DESCRIPTOR_SUPERCLASS) != 0,
        .field_count = rm_u32(bytes + RM_CLASS_DESCRIPTOR_FIELD_COUNT),
    };
    return find_cache(request, flags, descriptor);
}
