// Spells a type as Swift source does.
#include "runtime_model/types/swift/type_name.h"

#include "runtime_model/types/swift/type_table.h"

#include <stdio.h>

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
    bool is_first = true;
    for (size_t i = 0; i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        if (member->type->kind == RM_TYPE_SWIFT_PACK && member->type->members.count == 0)
            continue;
        if (!is_first)
            write_text(w, separator);
        is_first = false;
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
    is_composition |= type->kind == RM_TYPE_OPAQUE && type->name && strchr(type->name, '&');
    bool needs_brackets = is_composition || is_function(type);
    if (needs_brackets)
        write_text(w, "(");
    write_type(w, type);
    if (needs_brackets)
        write_text(w, ")");
    write_text(w, suffix);
}

static void write_range(writer *w, const rm_type *type, size_t first, size_t end) {
    rm_type part = {.members = {.items = type->members.items + first, .count = end - first}};
    write_members(w, &part, "<", ", ", ">");
}

// "App.Outer<Int>.Inner<String>": each type on the way has the arguments that it adds.
static void write_declaration(writer *w, const rm_type *type,
                              const rm_swift_declaration *declaration) {
    const rm_swift_declaration *parent = declaration->parent;
    size_t first = parent ? parent->parameter_count : 0;
    size_t end = rm_min(declaration->parameter_count, type->members.count);
    if (first) {
        write_declaration(w, type, parent);
        write_text(w, ".");
        write_text(w, declaration->own_name);
    } else {
        write_text(w, declaration->name);
    }
    if (first < end)
        write_range(w, type, first, end);
}

static void write_nominal(writer *w, const rm_type *type) {
    const rm_swift_declaration *declaration = type->swift->declaration;
    if (type->members.count == 1 && rm_is_standard_declaration(declaration, "Array"))
        write_members(w, type, "[", "", "]");
    else if (type->members.count == 2 && rm_is_standard_declaration(declaration, "Dictionary"))
        write_members(w, type, "[", ": ", "]");
    else
        write_declaration(w, type, declaration);
}

static void write_function(writer *w, const rm_type *type, const char *convention) {
    write_text(w, convention);
    write_text(w, "(");
    for (size_t i = 0; i < type->members.count; i++) {
        const rm_member *parameter = &type->members.items[i];
        const char *specifier = parameter->name ? parameter->name : "";
        bool is_variadic = strcmp(specifier, RM_SWIFT_VARIADIC) == 0;
        write_text(w, i ? ", " : "");
        write_text(w, is_variadic ? "" : specifier);
        write_type(w, parameter->type);
        write_text(w, is_variadic ? specifier : "");
    }
    write_text(w, ")");
    write_text(w, type->name);
    write_text(w, " -> ");
    write_type(w, type->element);
}

static void write_existential(writer *w, const rm_type *type) {
    if (type->members.count == 0)
        write_text(w, "Any");
    write_members(w, type, "", " & ", "");
    if (type->element)
        write_members(w, type->element, "<", ", ", ">");
}

// The program keeps no names of parameters. Like Swift's demangler, this letters them from "A", and
// adds the depth of any but the outermost.
static void write_parameter(writer *w, const rm_type *type) {
    enum { LETTERS = 26 };
    char text[24], *end = text;
    uint32_t depth = (uint32_t)(type->count >> 32), index = (uint32_t)type->count;
    do {
        *end++ = (char)('A' + index % LETTERS);
        index /= LETTERS;
    } while (index);
    *end = '\0';
    if (depth)
        snprintf(end, sizeof text - (size_t)(end - text), "%" PRIu32, depth);
    write_text(w, text);
}

static void write_integer(writer *w, const rm_type *type) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, (int64_t)type->count);
    write_text(w, text);
}

static void write_type(writer *w, const rm_type *type) {
    switch (type->kind) {
    case RM_TYPE_SWIFT_CLASS:
    case RM_TYPE_SWIFT_STRUCT:
    case RM_TYPE_SWIFT_ENUM:
    case RM_TYPE_SWIFT_PROTOCOL:
        write_nominal(w, type);
        break;
    case RM_TYPE_SWIFT_BUILTIN:
        write_text(w, type->name);
        if (type->members.count)
            write_members(w, type, "<", ", ", ">");
        break;
    case RM_TYPE_SWIFT_PARAMETER:
        write_parameter(w, type);
        break;
    case RM_TYPE_SWIFT_ASSOCIATED:
        write_with_suffix(w, type->element, ".");
        write_text(w, type->name);
        break;
    case RM_TYPE_SWIFT_PACK:
        write_members(w, type, "", ", ", "");
        break;
    case RM_TYPE_SWIFT_EXPANSION:
        write_text(w, "repeat ");
        write_type(w, type->element);
        break;
    case RM_TYPE_SWIFT_INTEGER:
        write_integer(w, type);
        break;
    case RM_TYPE_SWIFT_OPTIONAL:
        write_with_suffix(w, type->element, "?");
        break;
    case RM_TYPE_SWIFT_METATYPE: {
        bool is_of_protocol =
            type->element->kind == RM_TYPE_SWIFT_EXISTENTIAL && !type->swift->is_existential;
        write_with_suffix(w, type->element, is_of_protocol ? ".Protocol" : ".Type");
        break;
    }
    case RM_TYPE_SWIFT_TUPLE:
        if (type->members.count == 0)
            write_text(w, "Void");
        else
            write_members(w, type, "(", ", ", ")");
        break;
    case RM_TYPE_SWIFT_EXISTENTIAL:
        write_existential(w, type);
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
    default:
        write_text(w, type->name ? type->name : "_");
        break;
    }
}

char *rm_swift_type_name(rm_arena *arena, const rm_type *type) {
    const rm_type *held = type->kind == RM_TYPE_SWIFT_OWNERSHIP ? type->element : type;
    if (!rm_is_swift_type(held) && !held->name)
        return NULL;
    writer counter = {0};
    write_type(&counter, type);
    if (counter.length == 0)
        return NULL;
    writer w = {.buffer = rm_alloc(arena, counter.length + 1, 1)};
    write_type(&w, type);
    return w.buffer;
}
