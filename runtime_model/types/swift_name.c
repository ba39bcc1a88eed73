#include "runtime_model/types/swift_name.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// A decimal length, then that many characters. Returns the length, or 0.
static size_t take_identifier(const char **cursor, const char **identifier) {
    if (**cursor < '1' || **cursor > '9')
        return 0;
    char *start;
    size_t length = strtoul(*cursor, &start, 10);
    if (strnlen(start, length) < length)
        return 0;
    *identifier = start;
    *cursor = start + length;
    return length;
}

const char *rm_demangle_swift_name(rm_arena *arena, const char *name) {
    bool is_protocol = strncmp(name, "_TtP", 4) == 0;
    if (!is_protocol && strncmp(name, "_TtC", 4) != 0)
        return name;
    // One letter for the class, and one for each class, struct or enum that it is nested in.
    size_t types = is_protocol ? 1 : strspn(name + 3, "CVO");
    const char *cursor = name + 3 + types;
    char *readable = rm_alloc(arena, strlen(name) + sizeof "Swift", 1), *end = readable;
    for (size_t part = 0; part <= types; part++) {
        const char *identifier = "Swift";
        size_t length = strlen(identifier);
        if (part > 0 && *cursor == 'P') { // a private type: skip the hash of its file
            cursor++;
            take_identifier(&cursor, &identifier);
        }
        if (part == 0 && *cursor == 's')
            cursor++;
        else if (!(length = take_identifier(&cursor, &identifier)))
            return name;
        if (part > 0)
            *end++ = '.';
        end = stpncpy(end, identifier, length);
    }
    return strcmp(cursor, is_protocol ? "_" : "") == 0 ? readable : name;
}

void rm_demangle_object_type(rm_arena *arena, rm_type *type) {
    if (type->kind != RM_TYPE_OBJECT || !type->name || !strstr(type->name, "_Tt"))
        return;
    // A name grows only by "Swift" for "s", and loses its "_TtC" in exchange.
    char *readable = rm_alloc(arena, 2 * strlen(type->name) + 1, 1), *end = readable;
    for (const char *at = type->name; *at;) {
        size_t length = strcspn(at, "<>");
        end = stpcpy(end, rm_demangle_swift_name(arena, rm_copy_string(arena, at, length)));
        at += length;
        if (*at)
            *end++ = *at++;
    }
    type->name = readable;
}
