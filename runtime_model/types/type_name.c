#include "runtime_model/types/type.h"

#include <inttypes.h>
#include <string.h>

static const char *base_name(rm_arena *arena, const rm_type *type) {
    switch (type->kind) {
    case RM_TYPE_OBJECT:
        if (!type->name || !type->name[0])
            return "id";
        return type->name[0] == '<' ? rm_format(arena, "id%s", type->name)
                                    : rm_format(arena, "%s *", type->name);
    case RM_TYPE_STRUCT:
    case RM_TYPE_UNION:
        return rm_format(arena, "%s %s", type->kind == RM_TYPE_UNION ? "union" : "struct",
                         type->name ? type->name : "{...}");
    case RM_TYPE_COMPLEX:
        return rm_format(arena, "_Complex %s", rm_declare(arena, type->element, ""));
    // The encoding has no signature for the next two, and no base type for the third.
    case RM_TYPE_BLOCK:
        return "block";
    case RM_TYPE_FUNCTION:
        return "function";
    case RM_TYPE_BITFIELD:
        return "bitfield";
    default:
        return type->name ? type->name : "unencoded";
    }
}

const char *rm_declare(rm_arena *arena, const rm_type *type, const char *name) {
    // 'r' comes first in the encoding, but qualifies what a pointer points to.
    bool is_const = type->is_const, is_atomic = type->is_atomic;
    for (; type->kind == RM_TYPE_POINTER || type->kind == RM_TYPE_ARRAY; type = type->element) {
        is_const |= type->element->is_const;
        if (type->kind == RM_TYPE_POINTER)
            name = rm_format(arena, "*%s", name);
        else if (name[0] == '*')
            name = rm_format(arena, "(%s)[%" PRIu64 "]", name, type->count);
        else
            name = rm_format(arena, "%s[%" PRIu64 "]", name, type->count);
    }
    if (type->kind == RM_TYPE_BITFIELD)
        name = rm_format(arena, "%s%s: %" PRIu64, name, name[0] ? " " : "", type->count);
    const char *base = base_name(arena, type);
    if (!name[0] && !is_const && !is_atomic)
        return base;
    bool needs_space = name[0] && name[0] != '[' && base[strlen(base) - 1] != '*';
    return rm_format(arena, "%s%s%s%s%s", is_atomic ? "_Atomic " : "", is_const ? "const " : "",
                     base, needs_space ? " " : "", name);
}
