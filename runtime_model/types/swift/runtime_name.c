#include "runtime_model/types/swift/runtime_name.h"

#include "runtime_model/base/bytes.h"

#include <stdlib.h>

static const char standard_module[] = "Swift";

// A decimal length, then that many characters.
static bool take_identifier(const char **cursor, rm_text *identifier) {
    if (**cursor < '1' || **cursor > '9')
        return false;
    char *start;
    size_t length = strtoul(*cursor, &start, 10);
    if (strnlen(start, length) < length)
        return false;
    *identifier = (rm_text){start, length, false};
    *cursor = start + length;
    return true;
}

static bool take_module(const char **cursor, rm_text *module) {
    if (**cursor != 's')
        return take_identifier(cursor, module);
    ++*cursor;
    *module = (rm_text){standard_module, strlen(standard_module), false};
    return true;
}

static bool take_type_name(const char **cursor, rm_text *name) {
    // A private type has "P" and the hash of its file first.
    if (**cursor == 'P') {
        ++*cursor;
        rm_text hash;
        take_identifier(cursor, &hash);
    }
    return take_identifier(cursor, name);
}

// Writes the module and `type_count` names after it, with dots between.
static bool take_path(const char **cursor, size_t type_count, char *path) {
    rm_text part;
    if (!take_module(cursor, &part))
        return false;
    char *end = stpncpy(path, part.bytes, part.length);
    for (size_t i = 0; i < type_count; i++) {
        if (!take_type_name(cursor, &part))
            return false;
        end = stpcpy(end, ".");
        end = stpncpy(end, part.bytes, part.length);
    }
    return true;
}

const char *rm_demangle_swift_name(rm_arena *arena, const char *name) {
    bool is_protocol = strncmp(name, "_TtP", 4) == 0;
    bool is_class = strncmp(name, "_TtC", 4) == 0;
    if (!is_protocol && !is_class)
        return name;
    // One letter for the class, and one for each class, struct or enum that it is nested in.
    const char *letters = name + strlen("_Tt");
    size_t type_count = is_protocol ? 1 : strspn(letters, "CVO");
    const char *cursor = letters + type_count;
    const char *ending = is_protocol ? "_" : "";
    char *readable = rm_alloc(arena, strlen(name) + sizeof standard_module, 1);
    if (take_path(&cursor, type_count, readable) && strcmp(cursor, ending) == 0)
        return readable;
    rm_release(arena, readable);
    return name;
}

void rm_demangle_object_type(rm_arena *arena, rm_type *type) {
    if (type->kind != RM_TYPE_OBJECT || !type->name || !strstr(type->name, "_Tt"))
        return;
    const struct rm_allocation *mark = arena->newest;
    // Twice the room is ample: a name grows only by "Swift" for "s", and it loses its "_TtC".
    char *readable = rm_alloc(arena, 2 * strlen(type->name) + 1, 1);
    char *end = readable;
    for (const char *at = type->name; *at;) {
        size_t length = strcspn(at, "<>");
        const char *mangled = rm_copy_string(arena, at, length);
        end = stpcpy(end, rm_demangle_swift_name(arena, mangled));
        at += length;
        if (*at) // the bracket
            *end++ = *at++;
    }
    char *mangled_name = (char *)type->name;
    type->name = rm_release_since(arena, mark, readable);
    rm_release(arena, mangled_name);
}
