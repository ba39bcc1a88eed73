// Parses Objective-C type encodings.
#include "runtime_model/types/type.h"

#include <stdlib.h>
#include <string.h>

typedef struct parser {
    rm_arena *arena;
    const char *at;
    unsigned depth;
} parser;

// The widest integer type has this many bits.
enum { WIDEST_BITFIELD = 128 };

#define SIMPLE(letter, type_kind, bytes, c_name)                                                   \
    [letter] = {.kind = (type_kind), .code = (letter), .name = (c_name), .size = (bytes)}

const rm_type rm_simple_types[128] = {
    SIMPLE('c', RM_TYPE_SIGNED, 1, "char"),
    SIMPLE('s', RM_TYPE_SIGNED, 2, "short"),
    SIMPLE('i', RM_TYPE_SIGNED, 4, "int"),
    SIMPLE('l', RM_TYPE_SIGNED, 4, "int32_t"), // a 64-bit long is encoded as 'q'
    SIMPLE('q', RM_TYPE_SIGNED, 8, "long"),
    SIMPLE('t', RM_TYPE_SIGNED, 16, "__int128"),
    SIMPLE('C', RM_TYPE_UNSIGNED, 1, "unsigned char"),
    SIMPLE('S', RM_TYPE_UNSIGNED, 2, "unsigned short"),
    SIMPLE('I', RM_TYPE_UNSIGNED, 4, "unsigned int"),
    SIMPLE('L', RM_TYPE_UNSIGNED, 4, "uint32_t"),
    SIMPLE('Q', RM_TYPE_UNSIGNED, 8, "unsigned long"),
    SIMPLE('T', RM_TYPE_UNSIGNED, 16, "unsigned __int128"),
    SIMPLE('f', RM_TYPE_FLOAT, 4, "float"),
    SIMPLE('d', RM_TYPE_FLOAT, 8, "double"),
    SIMPLE('D', RM_TYPE_FLOAT, 16, "long double"),
    SIMPLE('B', RM_TYPE_BOOL, 1, "bool"),
    SIMPLE('v', RM_TYPE_VOID, 0, "void"),
    SIMPLE('?', RM_TYPE_FUNCTION, 0, NULL),
    SIMPLE(' ', RM_TYPE_OPAQUE, 0, NULL), // half floats and other types with no letter
    SIMPLE('*', RM_TYPE_C_STRING, 8, "char *"),
    SIMPLE('#', RM_TYPE_CLASS, 8, "Class"),
    SIMPLE(':', RM_TYPE_SELECTOR, 8, "SEL"),
};

// `among_named_members` says that quoted member names may follow the type.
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
    const char *start = p->at + 1;
    const char *end = strchr(start, '"');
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
        bool has_signature = take(p, '<');
        return !has_signature || (skip_to(p, ">") && take(p, '>'));
    }
    type->kind = RM_TYPE_OBJECT;
    if (*p->at != '"')
        return true;
    // In `"a"@"b"i` the quoted word names the next member: a type follows it.
    const char *end = strchr(p->at + 1, '"');
    bool names_next_member = end && among_named_members && !is_one_of(end[1], "\"})");
    if (names_next_member)
        return true;
    type->name = take_quoted(p);
    return type->name != NULL;
}

static bool parse_member(parser *p, rm_type *record) {
    const char *start = p->at;
    const char *name = NULL;
    if (*p->at == '"') {
        name = take_quoted(p);
        if (!name)
            return false;
    }
    rm_type *type = parse(p, name != NULL);
    if (!type || p->at == start)
        return false;
    bool has_empty_name = name && !name[0];
    RM_PUSH(p->arena, record->members,
            (rm_member){.name = has_empty_name ? NULL : name,
                        .type = type,
                        .is_anonymous = has_empty_name && rm_is_record(type)});
    return true;
}

static bool parse_record(parser *p, char closer, rm_type *type) {
    const char *tag = p->at;
    if (!skip_to(p, (char[]){'=', closer, '\0'}))
        return false;
    size_t length = (size_t)(p->at - tag);
    bool is_unnamed = length == 0 || (length == 1 && tag[0] == '?');
    if (!is_unnamed)
        type->name = rm_copy_string(p->arena, tag, length);
    take(p, '=');
    while (!take(p, closer))
        if (!parse_member(p, type))
            return false;
    return true;
}

static bool parse_element(parser *p, bool among_named_members, rm_type *type) {
    type->element = parse(p, among_named_members);
    return type->element != NULL;
}

static bool parse_unqualified(parser *p, bool among_named_members, rm_type *type) {
    if (!*p->at || is_one_of(*p->at, "\"])}0123456789"))
        return true; // the encoding has nothing here
    type->code = *p->at;
    p->at++;
    unsigned char letter = (unsigned char)type->code;
    if (letter < RM_COUNT_OF(rm_simple_types) && rm_simple_types[letter].code) {
        const rm_type *simple = &rm_simple_types[letter];
        type->kind = simple->kind;
        type->size = simple->size;
        type->name = simple->name;
        return true;
    }
    switch (type->code) {
    case '@':
        return parse_object(p, among_named_members, type);
    case 'b':
        type->kind = RM_TYPE_BITFIELD;
        return take_number(p, &type->count) && type->count <= WIDEST_BITFIELD;
    case '^':
        type->kind = RM_TYPE_POINTER;
        type->size = 8;
        return parse_element(p, among_named_members, type);
    case 'j':
        type->kind = RM_TYPE_COMPLEX;
        type->count = 2;
        return parse_element(p, among_named_members, type);
    case '[':
        type->kind = RM_TYPE_ARRAY;
        return take_number(p, &type->count) && parse_element(p, false, type) && take(p, ']');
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
    // Qualifiers: const and _Atomic, then in, inout, out, bycopy, byref and oneway, not kept.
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
