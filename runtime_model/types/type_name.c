// Spells a type as a C declaration.
#include "runtime_model/types/type.h"

#include <inttypes.h>
#include <string.h>

static const char *object_name(rm_arena *arena, const char *name) {
    if (!name || !name[0])
        return "id";
    bool has_only_protocols = name[0] == '<';
    return rm_format(arena, has_only_protocols ? "id%s" : "%s *", name);
}

static const char *base_name(rm_arena *arena, const rm_type *type) {
    switch (type->kind) {
    case RM_TYPE_OBJECT:
        return object_name(arena, type->name);
    case RM_TYPE_STRUCT:
        return rm_format(arena, "struct %s", type->name ? type->name : "{...}");
    case RM_TYPE_UNION:
        return rm_format(arena, "union %s", type->name ? type->name : "{...}");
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

// Adds one pointer or array to a declarator: "x" gives "*x" or "x[4]".
static const char *wrap_declarator(rm_arena *arena, const rm_type *type, const char *declarator) {
    if (type->kind == RM_TYPE_POINTER)
        return rm_format(arena, "*%s", declarator);
    if (declarator[0] == '*')
        return rm_format(arena, "(%s)[%" PRIu64 "]", declarator, type->count);
    return rm_format(arena, "%s[%" PRIu64 "]", declarator, type->count);
}

static const char *declare(rm_arena *arena, const rm_type *type, const char *name) {
    // 'r' comes first in the encoding, but qualifies what a pointer points to.
    bool is_const = type->is_const;
    bool is_atomic = type->is_atomic;
    const char *declarator = name;
    while (type->kind == RM_TYPE_POINTER || type->kind == RM_TYPE_ARRAY) {
        declarator = wrap_declarator(arena, type, declarator);
        type = type->element;
        is_const |= type->is_const;
    }
    if (type->kind == RM_TYPE_BITFIELD) {
        const char *gap = declarator[0] ? " " : "";
        declarator = rm_format(arena, "%s%s: %" PRIu64, declarator, gap, type->count);
    }
    const char *base = base_name(arena, type);
    if (!declarator[0] && !is_const && !is_atomic)
        return base;
    bool ends_in_star = base[strlen(base) - 1] == '*';
    bool needs_space = declarator[0] && declarator[0] != '[' && !ends_in_star;
    return rm_format(arena, "%s%s%s%s%s", is_atomic ? "_Atomic " : "", is_const ? "const " : "",
                     base, needs_space ? " " : "", declarator);
}

const char *rm_declare(rm_arena *arena, const rm_type *type, const char *name) {
    const struct rm_allocation *mark = arena->newest;
    const char *declaration = declare(arena, type, name);
    bool is_constant = arena->newest == mark;
    return is_constant ? declaration : rm_release_since(arena, mark, declaration);
}
