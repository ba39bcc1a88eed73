// The generic arguments in a type's metadata.
#include "runtime_model/memory/pointers.h"
#include "runtime_model/types/swift/demangler/mangling.h"
#include "runtime_model/types/swift/descriptor_layouts.h"
#include "runtime_model/types/swift/generics.h"
#include "runtime_model/types/swift/metadata.h"

enum { WORD = 8, MAX_REQUIREMENTS = 256 };

bool rm_find_swift_members(rm_request *request, const rm_swift_declaration *declaration,
                           int64_t *offset) {
    uint64_t bounds = declaration->descriptor + RM_CLASS_DESCRIPTOR_BOUNDS;
    // Where the superclass is free to grow, the runtime has worked it out.
    if (declaration->flags & RM_CLASS_HAS_RESILIENT_SUPERCLASS)
        return rm_read_swift_bytes(request, rm_read_swift_offset(request, bounds), sizeof *offset,
                                   offset) &&
               *offset;
    struct {
        uint32_t negative, positive, members;
    } words = {0};
    if (!rm_read_swift_bytes(request, bounds, sizeof words, &words))
        return false;
    if (declaration->flags & RM_CLASS_HAS_NEGATIVE_MEMBERS)
        *offset = -(int64_t)words.negative * WORD;
    else
        *offset = ((int64_t)words.positive - words.members) * WORD;
    return true;
}

// One that is not understood must still tell this instantiation from others.
static const rm_type *read_argument(rm_request *request, uint64_t metadata) {
    const rm_type *type = rm_swift_type_of_metadata(request, metadata);
    return rm_stored(type)->is_vague ? rm_opaque_swift_type(request, metadata) : type;
}

// The arguments start with the length of each shape of pack.
static const rm_type *read_pack(rm_request *request, uint64_t pack_descriptor, uint64_t arguments,
                                uint64_t pointer) {
    uint16_t shape = 0;
    uint64_t count = 0;
    if (!rm_read_swift_bytes(request, pack_descriptor + RM_PACK_SHAPE, sizeof shape, &shape) ||
        !rm_read_swift_bytes(request, arguments + (uint64_t)shape * WORD, sizeof count, &count) ||
        count > RM_MAX_SWIFT_MEMBERS)
        return rm_unknown_swift_type(request);
    // The low bit says that the pack is on the heap.
    uint64_t elements = rm_round_down(rm_strip_code(request, pointer), 2);
    rm_member_list members = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t metadata = rm_read_swift_pointer(request, elements + i * WORD);
        rm_add_member(request, &members, NULL, read_argument(request, metadata));
    }
    return rm_swift_list(request, RM_TYPE_SWIFT_PACK, members);
}

// A parameter has no word in the metadata when a requirement makes it the same as another type.
static const rm_type *find_same_type(rm_request *request, const rm_swift_signature *signature,
                                     const rm_type *parameter) {
    for (uint64_t i = 0; i < rm_min(signature->requirement_count, MAX_REQUIREMENTS); i++) {
        uint64_t requirement = signature->requirements + i * RM_REQUIREMENT_SIZE;
        uint8_t flags = 0;
        if (!rm_read_swift_bytes(request, requirement, sizeof flags, &flags))
            break;
        if ((flags & RM_REQUIREMENT_KIND_MASK) != RM_REQUIREMENT_SAME_TYPE)
            continue;
        const rm_type *left = rm_demangle_swift_type(
            request, rm_read_swift_offset(request, requirement + RM_REQUIREMENT_SUBJECT));
        const rm_type *right = rm_demangle_swift_type(
            request, rm_read_swift_offset(request, requirement + RM_REQUIREMENT_TYPE));
        // Of two parameters, the later is the one that is left out.
        if (right == parameter)
            return left;
        if (left == parameter && right->kind != RM_TYPE_SWIFT_PARAMETER)
            return right;
    }
    return rm_unknown_swift_type(request);
}

static void fill_in_same_types(rm_request *request, const rm_swift_declaration *declaration,
                               const rm_swift_signature *signature, rm_member_list arguments) {
    for (size_t i = 0; i < arguments.count; i++) {
        rm_member *argument = &arguments.items[i];
        if (argument->type->kind != RM_TYPE_SWIFT_PARAMETER)
            continue;
        const rm_type *same = find_same_type(request, signature, argument->type);
        same = rm_bind_swift_arguments(request, same, declaration, arguments);
        bool is_known = !rm_stored(same)->is_dependent;
        argument->type = (rm_type *)(is_known ? same : rm_unknown_swift_type(request));
    }
}

bool rm_read_swift_arguments(rm_request *request, const rm_swift_declaration *declaration,
                             uint64_t address, rm_member_list *arguments) {
    rm_swift_signature signature;
    if (!rm_read_swift_signature(request, declaration->generic_header, &signature))
        return false;
    uint64_t next_word = address + (uint64_t)signature.shape_count * WORD;
    uint64_t next_pack = signature.packs;
    for (unsigned i = 0; i < declaration->parameter_count; i++) {
        uint8_t flags = 0;
        if (!rm_read_swift_bytes(request, signature.parameters + i, sizeof flags, &flags))
            return false;
        if (!(flags & RM_PARAMETER_IS_KEY)) {
            rm_add_member(request, arguments, NULL, rm_swift_parameter_of(request, declaration, i));
            continue;
        }
        uint64_t word = 0;
        if (!rm_read_swift_bytes(request, next_word, sizeof word, &word))
            return false;
        next_word += WORD;
        const rm_type *argument;
        if ((flags & RM_PARAMETER_KIND_MASK) == RM_PARAMETER_IS_PACK) {
            argument = read_pack(request, next_pack, address, word);
            next_pack += RM_PACK_SIZE;
        } else if ((flags & RM_PARAMETER_KIND_MASK) == RM_PARAMETER_IS_VALUE) {
            argument = rm_swift_integer(request, word);
        } else {
            argument = read_argument(request, rm_strip_code(request, word));
        }
        rm_add_member(request, arguments, NULL, argument);
    }
    fill_in_same_types(request, declaration, &signature, *arguments);
    return true;
}
