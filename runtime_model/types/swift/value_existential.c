#include "runtime_model/types/swift/value_existential.h"

#include "runtime_model/memory/memory.h"

// The box of an error without Objective-C, from Swift's ErrorObject.h.
enum { ERROR_METADATA_KIND = 0x501, ERROR_TYPE = 16, ERROR_HEADER_SIZE = 32 };

static const char an_error[] = "a Swift error";

rm_swift_contained rm_find_swift_contained(rm_request *request, const uint8_t *container) {
    rm_swift_contained contained = {0};
    uint64_t metadata = rm_u64(container + RM_SWIFT_BUFFER_SIZE);
    if (metadata < RM_PAGE)
        return contained;
    contained.type = rm_swift_type_of_metadata(request, metadata);
    contained.plan = rm_swift_plan_of(request, contained.type);
    if (!contained.plan)
        return contained;
    rm_swift_size size = contained.plan->layout.size;
    bool fits = size.size <= RM_SWIFT_BUFFER_SIZE && size.alignment <= RM_SWIFT_WORD;
    // A layout that was computed before the metadata was seen takes any doubt of this for a no.
    if (fits && !size.is_bitwise_takable)
        rm_recorded_swift_size(request, contained.type, &size);
    contained.is_inline = fits && size.is_bitwise_takable;
    return contained;
}

static bool open_container(rm_request *request, rm_swift_value value, rm_swift_value *inner) {
    rm_swift_contained contained = rm_find_swift_contained(request, value.bytes);
    if (!contained.plan)
        return rm_fail(request, RM_UNSUPPORTED, value.address,
                       "the type of the value at " RM_ADDRESS " is not known", value.address);
    if (!contained.is_inline)
        return rm_read_swift_box(request, contained.type, rm_u64(value.bytes), inner);
    *inner = (rm_swift_value){contained.type, value.address, value.bytes};
    return true;
}

static bool open_object(rm_request *request, rm_swift_value value, rm_swift_value *inner) {
    *inner = (rm_swift_value){rm_swift_type_from_text(request, "yXl"), value.address, value.bytes};
    return true;
}

static bool open_error(rm_request *request, rm_swift_value value, rm_swift_value *inner) {
    // There it is an NSError, and only its class tells whether it has a Swift value inside.
    if (request->target->is_darwin)
        return open_object(request, value, inner);
    uint64_t box = rm_strip_memory_tag(request, rm_u64(value.bytes));
    uint64_t isa, kind, metadata;
    if (!rm_read_word(request, box, an_error, &isa) ||
        !rm_read_word(request, isa, an_error, &kind) ||
        !rm_read_word(request, box + ERROR_TYPE, an_error, &metadata))
        return false;
    if (kind != ERROR_METADATA_KIND)
        return rm_fail(request, RM_INVALID, box, RM_ADDRESS " is not a Swift error", box);
    const rm_type *type = rm_swift_type_of_metadata(request, metadata);
    const rm_swift_layout *layout = rm_swift_layout_of(request, type);
    if (!layout)
        return false;
    uint64_t address = rm_round_up(box + ERROR_HEADER_SIZE, layout->size.alignment);
    return rm_read_swift_value(request, type, address, inner);
}

bool rm_open_swift_existential(rm_request *request, rm_swift_value value, rm_swift_value *inner) {
    if (value.type->kind != RM_TYPE_SWIFT_EXISTENTIAL)
        return rm_fail(request, RM_INVALID, value.address, "the value is not an existential");
    if (!rm_swift_layout_of(request, value.type))
        return false;
    if (value.type->swift->is_class_bound)
        return open_object(request, value, inner);
    if (value.type->swift->is_error)
        return open_error(request, value, inner);
    return open_container(request, value, inner);
}
