// Finding an ivar, and the member inside it, by offset or by name.
#include "runtime_model/objc/classes/ivars.h"

#include <stdlib.h>

// For bsearch: an offset is equal to the ivar that covers it.
static int compare_offset_to_ivar(const void *key, const void *item) {
    uint64_t offset = *(const uint64_t *)key;
    const rm_ivar *ivar = item;
    if (offset < ivar->offset)
        return -1;
    return offset < rm_ivar_end(ivar) ? 0 : 1;
}

const rm_ivar *rm_ivar_at(const rm_instance_layout *layout, uint64_t offset) {
    if (!layout || layout->ivars.count == 0)
        return NULL;
    return bsearch(&offset, layout->ivars.items, layout->ivars.count, sizeof(rm_ivar),
                   compare_offset_to_ivar);
}

// An element of an array or a member of a struct, and a position inside it.
typedef struct part {
    const rm_type *type; // null when there is no such part
    uint64_t index, offset;
} part;

// The part of `type` that covers `offset`. A union has none: no member is known to be the live one.
static part part_at(const rm_type *type, uint64_t offset) {
    if (type->kind == RM_TYPE_ARRAY && type->element->size > 0) {
        uint64_t stride = type->element->size;
        return (part){.type = type->element, .index = offset / stride, .offset = offset % stride};
    }
    if (type->kind != RM_TYPE_STRUCT)
        return (part){0};
    for (size_t i = 0; i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        rm_range bytes = {member->bit_offset / 8, member->type->size};
        if (member->is_placed && rm_range_has(bytes, offset))
            return (part){.type = member->type, .index = i, .offset = offset - bytes.start};
    }
    return (part){0};
}

static const char *extend_path(rm_arena *arena, const char *path, const rm_type *outer,
                               uint64_t index) {
    if (outer->kind == RM_TYPE_ARRAY)
        return rm_format(arena, "%s[%" PRIu64 "]", path, index);
    const char *name = outer->members.items[index].name;
    if (name)
        return rm_format(arena, "%s.%s", path, name);
    return rm_format(arena, "%s.%" PRIu64, path, index);
}

const char *rm_path_in_ivar(rm_arena *arena, const rm_ivar *ivar, uint64_t offset) {
    if (ivar->label)
        return ivar->label;
    const char *path = ivar->name;
    part outer = {.type = ivar->is_laid_out ? ivar->type : NULL, .offset = offset - ivar->offset};
    uint64_t offset_in_path = outer.offset;
    while (outer.type) {
        if (outer.type->kind == RM_TYPE_CXX) // its words are the library's own business
            return path;
        part inner = part_at(outer.type, outer.offset);
        if (!inner.type)
            break;
        bool is_anonymous = outer.type->kind == RM_TYPE_STRUCT &&
                            outer.type->members.items[inner.index].is_anonymous;
        if (!is_anonymous) {
            path = extend_path(arena, path, outer.type, inner.index);
            offset_in_path = inner.offset;
        }
        outer = inner;
    }
    return offset_in_path ? rm_format(arena, "%s + %" PRIu64, path, offset_in_path) : path;
}

const rm_type *rm_cxx_type_in_ivar(const rm_ivar *ivar, uint64_t offset) {
    part inner = {.type = ivar->is_laid_out ? ivar->type : NULL, .offset = offset - ivar->offset};
    while (inner.type && inner.type->kind != RM_TYPE_CXX)
        inner = part_at(inner.type, inner.offset);
    return inner.type;
}

const rm_ivar *rm_ivar_named(const rm_instance_layout *layout, const char *name) {
    // From the end, where the subclasses' ivars are.
    for (size_t i = layout->ivars.count; i > 0; i--) {
        const rm_ivar *ivar = &layout->ivars.items[i - 1];
        if (strcmp(ivar->name, name) == 0)
            return ivar;
    }
    return NULL;
}

rm_strength rm_word_strength(const rm_instance_layout *layout, uint64_t offset) {
    const rm_ivar *ivar = rm_ivar_at(layout, offset);
    if (!ivar)
        return RM_STRENGTH_UNKNOWN;
    // A Swift value may have its reference in any of its words.
    bool is_swift_value = ivar->type && rm_is_swift_type(ivar->type) && !ivar->label;
    if (ivar->strength && offset == ivar->offset && !is_swift_value)
        return ivar->strength;
    rm_strength strength = rm_strength_at(layout, ivar, offset);
    if (strength != RM_UNRETAINED || ivar->is_byref)
        return strength;
    // ARC's layouts leave out unretained objects and plain data alike. The type tells them apart.
    part inner = {.type = ivar->is_laid_out ? ivar->type : NULL, .offset = offset - ivar->offset};
    while (inner.type && !rm_is_reference(inner.type))
        inner = part_at(inner.type, inner.offset);
    return inner.type ? RM_UNRETAINED : RM_STRENGTH_UNKNOWN;
}
