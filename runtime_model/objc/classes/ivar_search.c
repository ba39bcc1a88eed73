// Finding an ivar, and the member inside it, by offset or by name.
#include "runtime_model/objc/classes/ivars.h"

#include <stdlib.h>

static int against_ivar(const void *offset, const void *item) {
    const rm_ivar *ivar = item;
    return *(const uint64_t *)offset < ivar->offset
               ? -1
               : *(const uint64_t *)offset >= rm_ivar_end(ivar);
}

const rm_ivar *rm_ivar_at(const rm_instance_layout *layout, uint64_t offset) {
    return layout && layout->ivars.count
               ? bsearch(&offset, layout->ivars.items, layout->ivars.count, sizeof(rm_ivar),
                         against_ivar)
               : NULL;
}

// One level down in an array or a struct: moves `offset` into the part that covers it, and gives
// that part's index. Null for any other type; no member of a union is known to be the live one.
static const rm_type *part_at(const rm_type *type, uint64_t *offset, uint64_t *index) {
    if (type->kind == RM_TYPE_ARRAY && type->element->size) {
        *index = *offset / type->element->size;
        *offset %= type->element->size;
        return type->element;
    }
    for (size_t i = 0; type->kind == RM_TYPE_STRUCT && i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        if (member->is_placed && *offset - member->bit_offset / 8 < member->type->size) {
            *index = i;
            *offset -= member->bit_offset / 8;
            return member->type;
        }
    }
    return NULL;
}

const char *rm_path_in_ivar(rm_arena *arena, const rm_ivar *ivar, uint64_t offset) {
    if (ivar->label)
        return ivar->label;
    const char *path = ivar->name;
    uint64_t index;
    offset -= ivar->offset;
    uint64_t offset_in_path = offset;
    for (const rm_type *type = ivar->type, *part;
         ivar->is_laid_out && (part = part_at(type, &offset, &index)); type = part) {
        if (type->kind == RM_TYPE_ARRAY)
            path = rm_format(arena, "%s[%" PRIu64 "]", path, index);
        else if (type->members.items[index].is_anonymous)
            continue;
        else if (type->members.items[index].name)
            path = rm_format(arena, "%s.%s", path, type->members.items[index].name);
        else
            path = rm_format(arena, "%s.%" PRIu64, path, index);
        offset_in_path = offset;
    }
    return offset_in_path ? rm_format(arena, "%s + %" PRIu64, path, offset_in_path) : path;
}

const rm_ivar *rm_ivar_named(const rm_instance_layout *layout, const char *name) {
    for (size_t i = layout->ivars.count; i-- > 0;)
        if (strcmp(layout->ivars.items[i].name, name) == 0)
            return &layout->ivars.items[i];
    return NULL;
}

rm_strength rm_word_strength(const rm_instance_layout *layout, uint64_t offset) {
    const rm_ivar *ivar = rm_ivar_at(layout, offset);
    if (!ivar)
        return RM_STRENGTH_UNKNOWN;
    if (ivar->strength && offset == ivar->offset)
        return ivar->strength;
    rm_strength strength = rm_strength_at(layout, ivar, offset);
    if (strength != RM_UNRETAINED || ivar->is_byref)
        return strength;
    // ARC leaves out of its layouts both unretained objects and all that is no object.
    uint64_t index;
    offset -= ivar->offset;
    const rm_type *inner = ivar->is_laid_out ? ivar->type : NULL;
    while (inner && !rm_is_reference(inner))
        inner = part_at(inner, &offset, &index);
    return inner ? RM_UNRETAINED : RM_STRENGTH_UNKNOWN;
}
