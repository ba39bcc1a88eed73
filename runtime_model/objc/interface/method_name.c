// A method as its @interface would declare it.
#include "runtime_model/objc/interface/methods.h"
#include "runtime_model/types/type.h"

#include <string.h>

// The next type of a method encoding, which has a frame offset after each; "?" once there is none.
static const char *take_type(rm_arena *arena, const char **cursor) {
    const char *start = *cursor;
    const rm_type *type = *start ? rm_parse_type(arena, cursor) : NULL;
    if (!type) {
        *cursor = "";
        return "?";
    }
    *cursor += strspn(*cursor, "+-0123456789");
    const char *name = rm_declare(arena, type, "");
    return *start == 'V' ? rm_format(arena, "oneway %s", name) : name;
}

// Clang encodes a vector as nothing, so that its frame offset runs into the one before. Then the
// types cannot be matched with the selector's parts.
static size_t take_arguments(rm_arena *arena, const char *cursor, const char **types) {
    size_t count = 0;
    take_type(arena, &cursor); // self
    take_type(arena, &cursor); // _cmd
    while (*cursor && count < RM_MAX_METHOD_ARGUMENTS)
        types[count++] = take_type(arena, &cursor);
    return count;
}

const char *rm_declare_method(rm_arena *arena, char sign, const rm_method *method) {
    const struct rm_allocation *mark = arena->newest;
    const char *cursor = method->types, *part = method->selector;
    const char *types[RM_MAX_METHOD_ARGUMENTS];
    const char *text = rm_format(arena, "%c (%s)", sign, take_type(arena, &cursor));
    size_t type_count = take_arguments(arena, cursor, types);
    size_t colons = 0;
    for (const char *at = part; *at; at++)
        if (*at == ':')
            colons++;
    for (size_t i = 0; i < colons && colons <= RM_MAX_METHOD_ARGUMENTS; i++) {
        int length = (int)strcspn(part, ":") + 1;
        text = rm_format(arena, "%s%s%.*s(%s)arg%zu", text, i ? " " : "", length, part,
                         type_count == colons ? types[i] : "?", i + 1);
        part += length;
    }
    return rm_release_since(arena, mark, *part ? rm_format(arena, "%s%s", text, part) : text);
}
