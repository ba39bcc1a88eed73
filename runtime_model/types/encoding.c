#include "runtime_model/types/type.h"

#include <stdlib.h>
#include <string.h>

typedef struct parser {
    rm_arena *arena;
    const char *at;
    unsigned depth;
} parser;

static const struct {
    char code;
    rm_type_kind kind;
    unsigned size;
    const char *name;
} simple_types[] = {
    {'c', RM_TYPE_SIGNED, 1, "char"},
    {'s', RM_TYPE_SIGNED, 2, "short"},
    {'i', RM_TYPE_SIGNED, 4, "int"},
    {'l', RM_TYPE_SIGNED, 4, "int32_t"}, // a 64-bit long is encoded as 'q'
    {'q', RM_TYPE_SIGNED, 8, "long"},
    {'t', RM_TYPE_SIGNED, 16, "__int128"},
    {'C', RM_TYPE_UNSIGNED, 1, "unsigned char"},
    {'S', RM_TYPE_UNSIGNED, 2, "unsigned short"},
    {'I', RM_TYPE_UNSIGNED, 4, "unsigned int"},
    {'L', RM_TYPE_UNSIGNED, 4, "uint32_t"},
    {'Q', RM_TYPE_UNSIGNED, 8, "unsigned long"},
    {'T', RM_TYPE_UNSIGNED, 16, "unsigned __int128"},
    {'f', RM_TYPE_FLOAT, 4, "float"},
    {'d', RM_TYPE_FLOAT, 8, "double"},
    {'D', RM_TYPE_FLOAT, 16, "long double"},
    {'B', RM_TYPE_BOOL, 1, "bool"},
    {'v', RM_TYPE_VOID, 0, "void"},
    {'?', RM_TYPE_FUNCTION, 0, NULL},
    {' ', RM_TYPE_OPAQUE, 0, NULL}, // half floats and other types with no letter
    {'*', RM_TYPE_C_STRING, 8, "char *"},
    {'#', RM_TYPE_CLASS, 8, "Class"},
    {':', RM_TYPE_SELECTOR, 8, "SEL"},
};

static rm_type *parse(parser *p, bool among_named_members);

static bool take(parser *p, char wanted) {
    if (*p->at != wanted)
        return false;
    p->at++;
    return true;
}

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static bool take_number(parser *p, uint64_t *number) {
    if (*p->at < '0' || *p->at > '9')
        return false;
    char *end;
    *number = strtoull(p->at, &end, 10);
    p->at = end;
    return *number <= UINT32_MAX;
}

static const char *take_quoted(parser *p) {
    const char *start = p->at + 1, *end = strchr(start, '"');
    if (!end)
        return NULL;
    p->at = end + 1;
    return rm_copy_string(p->arena, start, (size_t)(end - start));
}

// Moves to the first of `stops` that is outside the brackets of a C++ name or a block signature.
static bool skip_to(parser *p, const char *stops) {
    for (size_t open = 0; *p->at; p->at++) {
        if (open == 0 && strchr(stops, *p->at))
            return true;
        if (*p->at == '<' || *p->at == '(')
            open++;
        else if (open > 0 && (*p->at == '>' || *p->at == ')'))
            open--;
    }
    return false;
}

static bool parse_object(parser *p, bool among_named_members, rm_type *type) {
    type->size = 8;
    if (take(p, '?')) {
        type->kind = RM_TYPE_BLOCK;
        return !take(p, '<') || (skip_to(p, ">") && take(p, '>'));
    }
    type->kind = RM_TYPE_OBJECT;
    if (*p->at != '"')
        return true;
    // In `"a"@"b"i` the quoted word names the next member: a type follows it.
    const char *end = strchr(p->at + 1, '"');
    if (end && among_named_members && !is_one_of(end[1], "\"})"))
        return true;
    type->name = take_quoted(p);
    return type->name != NULL;
}

static bool parse_record(parser *p, char closer, rm_type *type) {
    const char *start = p->at;
    if (!skip_to(p, (char[]){'=', closer, '\0'}))
        return false;
    size_t length = (size_t)(p->at - start);
    if (length > 1 || (length == 1 && *start != '?'))
        type->name = rm_copy_string(p->arena, start, length);
    take(p, '=');
    while (!take(p, closer)) {
        const char *before = p->at, *name = NULL;
        if (*p->at == '"' && !(name = take_quoted(p)))
            return false;
        rm_type *member = parse(p, name != NULL);
        if (!member || p->at == before)
            return false;
        bool is_record = member->kind == RM_TYPE_STRUCT || member->kind == RM_TYPE_UNION;
        RM_PUSH(p->arena, type->members,
                (rm_member){.name = name && *name ? name : NULL,
                            .type = member,
                            .is_anonymous = is_record && name && !*name});
    }
    return true;
}

static bool parse_unqualified(parser *p, bool among_named_members, rm_type *type) {
    if (!*p->at || is_one_of(*p->at, "\"])}0123456789"))
        return true; // the encoding has nothing here
    type->code = *p->at++;
    for (size_t i = 0; i < RM_COUNT_OF(simple_types); i++)
        if (simple_types[i].code == type->code) {
            type->kind = simple_types[i].kind;
            type->size = simple_types[i].size;
            type->name = simple_types[i].name;
            return true;
        }
    switch (type->code) {
    case '@':
        return parse_object(p, among_named_members, type);
    case 'b':
        type->kind = RM_TYPE_BITFIELD;
        return take_number(p, &type->count) && type->count <= 128;
    case '^':
        type->kind = RM_TYPE_POINTER;
        type->size = 8;
        return (type->element = parse(p, among_named_members)) != NULL;
    case 'j':
        type->kind = RM_TYPE_COMPLEX;
        type->count = 2;
        return (type->element = parse(p, among_named_members)) != NULL;
    case '[':
        type->kind = RM_TYPE_ARRAY;
        return take_number(p, &type->count) && (type->element = parse(p, false)) && take(p, ']');
    case '{':
        type->kind = RM_TYPE_STRUCT;
        return parse_record(p, '}', type);
    case '(':
        type->kind = RM_TYPE_UNION;
        return parse_record(p, ')', type);
    default:
        return false;
    }
}

static rm_type *parse(parser *p, bool among_named_members) {
    if (p->depth == RM_MAX_TYPE_DEPTH)
        return NULL;
    rm_type *type = rm_alloc(p->arena, 1, sizeof *type);
    // Besides const and _Atomic: in, inout, out, bycopy, byref and oneway.
    for (; is_one_of(*p->at, "rAnNoORV"); p->at++) {
        type->is_const |= *p->at == 'r';
        type->is_atomic |= *p->at == 'A';
    }
    p->depth++;
    bool is_valid = parse_unqualified(p, among_named_members, type);
    p->depth--;
    return is_valid ? type : NULL;
}

rm_type *rm_parse_type(rm_arena *arena, const char **cursor) {
    parser p = {.arena = arena, .at = *cursor};
    rm_type *type = parse(&p, false);
    if (type)
        *cursor = p.at;
    return type;
}
