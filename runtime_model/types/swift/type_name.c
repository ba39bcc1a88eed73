// Spells a type as Swift source does.
#include "runtime_model/types/swift/type_name.h"

#include <string.h>

// A name is written twice: first with no buffer, to learn its length.
typedef struct writer {
    char *buffer;
    size_t length;
} writer;

static void write_type(writer *w, const rm_type *type);

static void write_text(writer *w, const char *text) {
    size_t length = strlen(text);
    if (w->buffer)
        memcpy(w->buffer + w->length, text, length + 1);
    w->length += length;
}

static void write_members(writer *w, const rm_type *type, const char *opener, const char *separator,
                          const char *closer) {
    write_text(w, opener);
    for (size_t i = 0; i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        if (i > 0)
            write_text(w, separator);
        if (member->name) {
            write_text(w, member->name);
            write_text(w, ": ");
        }
        write_type(w, member->type);
    }
    write_text(w, closer);
}

static bool is_function(const rm_type *type) {
    return type->kind == RM_TYPE_SWIFT_CLOSURE || type->kind == RM_TYPE_SWIFT_BLOCK ||
           type->kind == RM_TYPE_SWIFT_C_FUNCTION;
}

// Without brackets, the suffix would belong to a function's result or to the last protocol.
static void write_with_suffix(writer *w, const rm_type *type, const char *suffix) {
    bool is_composition = type->kind == RM_TYPE_SWIFT_EXISTENTIAL && type->members.count > 1;
    bool needs_brackets = is_composition || is_function(type);
    if (needs_brackets)
        write_text(w, "(");
    write_type(w, type);
    if (needs_brackets)
        write_text(w, ")");
    write_text(w, suffix);
}

static bool is_named(const rm_type *type, const char *name) {
    return type->name && strcmp(type->name, name) == 0;
}

static void write_generic(writer *w, const rm_type *type) {
    if (is_named(type->element, "Array")) {
        write_members(w, type, "[", ", ", "]");
    } else if (is_named(type->element, "Dictionary") && type->members.count == 2) {
        write_members(w, type, "[", ": ", "]");
    } else {
        write_type(w, type->element);
        write_members(w, type, "<", ", ", ">");
    }
}

static void write_function(writer *w, const rm_type *type, const char *convention) {
    write_text(w, convention);
    write_members(w, type, "(", ", ", ")");
    write_text(w, type->name);
    write_text(w, " -> ");
    write_type(w, type->element);
}

static void write_type(writer *w, const rm_type *type) {
    switch (type->kind) {
    case RM_TYPE_SWIFT_CLASS:
    case RM_TYPE_SWIFT_STRUCT:
    case RM_TYPE_SWIFT_COLLECTION:
    case RM_TYPE_SWIFT_PROTOCOL:
        write_text(w, type->name);
        break;
    case RM_TYPE_SWIFT_GENERIC:
        write_generic(w, type);
        break;
    case RM_TYPE_SWIFT_OPTIONAL:
        write_with_suffix(w, type->element, "?");
        break;
    case RM_TYPE_SWIFT_METATYPE:
        write_with_suffix(w, type->element, ".Type");
        break;
    case RM_TYPE_SWIFT_TUPLE:
        write_members(w, type, "(", ", ", ")");
        break;
    case RM_TYPE_SWIFT_EXISTENTIAL:
        if (type->members.count == 0)
            write_text(w, "Any");
        else
            write_members(w, type, "", " & ", "");
        break;
    case RM_TYPE_SWIFT_OWNERSHIP:
        write_type(w, type->element);
        break;
    case RM_TYPE_SWIFT_CLOSURE:
        write_function(w, type, "");
        break;
    case RM_TYPE_SWIFT_BLOCK:
        write_function(w, type, "@convention(block) ");
        break;
    case RM_TYPE_SWIFT_C_FUNCTION:
        write_function(w, type, "@convention(c) ");
        break;
    default: // unknown
        break;
    }
}

size_t rm_swift_type_name_length(const rm_type *type) {
    writer counter = {0};
    write_type(&counter, type);
    return counter.length;
}

char *rm_swift_type_name(rm_arena *arena, const rm_type *type) {
    size_t length = rm_swift_type_name_length(type);
    if (length == 0)
        return NULL;
    writer w = {.buffer = rm_alloc(arena, length + 1, 1)};
    write_type(&w, type);
    return w.buffer;
}
