// The parts and cases of a value, and their names.
#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift/enum_tags.h"
#include "runtime_model/types/swift/value_existential.h"

#include <string.h>

enum { BOX_HEADER_SIZE = 16 };

bool rm_read_swift_value(rm_request *request, const rm_type *type, uint64_t address,
                         rm_swift_value *value) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, type);
    if (!layout)
        return false;
    uint64_t size = layout->size.size;
    uint8_t *bytes = rm_alloc(request->arena, size, 1);
    if (size && !rm_read(request, address, size, "a Swift value", bytes)) {
        rm_release(request->arena, bytes);
        return false;
    }
    *value = (rm_swift_value){type, address, bytes};
    return true;
}

bool rm_read_swift_box(rm_request *request, const rm_type *type, uint64_t box,
                       rm_swift_value *value) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, type);
    if (!layout)
        return false;
    uint64_t offset = rm_round_up(BOX_HEADER_SIZE, layout->size.alignment);
    return rm_read_swift_value(request, type, rm_strip_memory_tag(request, box) + offset, value);
}

// A caller may read as many bytes as the type's own layout has. That need not be the member's room,
// if the type had no layout when the whole was laid out.
static rm_swift_value value_of(rm_request *request, const rm_swift_member *member,
                               rm_swift_value whole) {
    static const rm_type unknown = {.kind = RM_TYPE_OPAQUE};
    const rm_swift_plan *own = rm_swift_plan_of(request, member->type);
    uint64_t room = member->plan ? rm_swift_plan_size(member->plan) : 0;
    bool fits = !own || rm_swift_plan_size(own) <= room;
    return (rm_swift_value){fits ? member->type : &unknown, whole.address + member->offset,
                            whole.bytes + member->offset};
}

bool rm_swift_part_of(rm_request *request, rm_swift_value whole, size_t index,
                      rm_swift_part *part) {
    const rm_swift_plan *plan = rm_swift_plan_of(request, whole.type);
    if (!plan || plan->layout.form != RM_SWIFT_FORM_RECORD || index >= plan->members.count)
        return false;
    const rm_swift_member *member = &plan->members.items[index];
    *part = (rm_swift_part){member->name, value_of(request, member, whole)};
    return true;
}

static const uint8_t *without_tag(rm_request *request, const rm_swift_tags *tags,
                                  const uint8_t *bytes) {
    if (tags->tag.count == 0)
        return bytes;
    uint8_t *payload = rm_alloc(request->arena, tags->payload_size, 1);
    memcpy(payload, bytes, tags->payload_size);
    for (uint32_t i = 0; i < tags->tag.count; i++) {
        uint32_t position = tags->tag.positions[i];
        payload[position / 8] &= (uint8_t) ~(1 << position % 8);
    }
    return payload;
}

bool rm_swift_case_of(rm_request *request, rm_swift_value value, rm_swift_case *found) {
    const rm_swift_plan *plan = rm_swift_plan_of(request, value.type);
    if (!plan || plan->layout.form != RM_SWIFT_FORM_ENUM)
        return rm_fail(request, RM_UNSUPPORTED, value.address,
                       "nothing records how this type stores its cases");
    const rm_swift_member *member = rm_find_swift_case(plan, value.bytes);
    if (!member)
        return rm_fail(request, RM_INVALID, value.address,
                       "the bytes at " RM_ADDRESS " are no case of their enum", value.address);
    rm_swift_case result = {.name = member->name};
    if (member->plan)
        value.bytes = without_tag(request, plan->tags, value.bytes);
    if (member->is_indirect) {
        result.box = rm_strip_memory_tag(request, rm_u64(value.bytes));
        if (!rm_read_swift_box(request, member->type, result.box, &result.payload))
            return false;
    } else if (member->type) {
        result.payload = value_of(request, member, value);
    }
    *found = result;
    return true;
}

// Paths.

static const rm_swift_member *member_at(const rm_swift_plan *record, uint64_t offset) {
    for (size_t i = 0; i < record->members.count; i++) {
        const rm_swift_member *member = &record->members.items[i];
        if (rm_range_has((rm_range){member->offset, rm_swift_plan_size(member->plan)}, offset))
            return member;
    }
    return NULL;
}

// The part one level down that has the offset. Its type is null when there is none.
static rm_swift_member part_at(rm_request *request, const rm_type *type, const rm_swift_plan *plan,
                               const uint8_t *bytes, uint64_t offset, size_t *index) {
    const rm_swift_member *member = NULL;
    if (plan->layout.form == RM_SWIFT_FORM_CONTAINER && bytes) {
        rm_swift_contained contained = rm_find_swift_contained(request, bytes);
        if (contained.is_inline)
            return (rm_swift_member){.type = contained.type, .plan = contained.plan};
    } else if (plan->layout.form == RM_SWIFT_FORM_RECORD) {
        // The fields of String and its like are no concern of their users.
        bool is_private = type->kind == RM_TYPE_SWIFT_STRUCT && type->swift->is_standard;
        member = is_private ? NULL : member_at(plan, offset);
    } else if (plan->layout.form == RM_SWIFT_FORM_ENUM) {
        if (plan->tags->payload_cases == 1)
            member = plan->members.items;
        else if (bytes)
            member = rm_find_swift_case(plan, bytes);
    }
    if (!member || !member->plan)
        return (rm_swift_member){0};
    *index = (size_t)(member - plan->members.items);
    return *member;
}

const char *rm_swift_path_to(rm_request *request, const rm_type *type, const uint8_t *bytes,
                             uint64_t offset) {
    const char *path = "";
    const rm_swift_plan *plan = rm_swift_plan_of(request, type);
    while (plan && offset < rm_swift_plan_size(plan)) {
        size_t index = 0;
        rm_swift_member part = part_at(request, type, plan, bytes, offset, &index);
        if (!part.type)
            break;
        if (part.name && type->kind != RM_TYPE_SWIFT_OPTIONAL)
            path = rm_format(request->arena, "%s.%s", path, part.name);
        else if (plan->layout.form == RM_SWIFT_FORM_RECORD)
            path = rm_format(request->arena, "%s.%zu", path, index);
        type = part.type;
        plan = part.plan;
        offset -= part.offset;
        bytes = bytes ? bytes + part.offset : NULL;
    }
    return path;
}
