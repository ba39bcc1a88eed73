#include "runtime_model/cxx/types.h"

#include "runtime_model/cxx/demangler.h"
#include "runtime_model/cxx/names.h"
#include "runtime_model/types/floats.h"
#include "runtime_model/types/type_layout.h"

// Standard classes within each other. One that lies deeper is opaque.
enum { DEEPEST_NESTING = 8 };

typedef struct standard_class {
    const char *name;
    rm_cxx_form form;
    size_t own_arguments; // the rest are comparators, hashers, allocators and deleters
} standard_class;

static const standard_class standard_classes[] = {
    {"basic_string", RM_CXX_STRING, 1},
    {"vector", RM_CXX_VECTOR, 1},
    {"set", RM_CXX_TREE, 1},
    {"multiset", RM_CXX_TREE, 1},
    {"map", RM_CXX_TREE, 2},
    {"multimap", RM_CXX_TREE, 2},
    {"unordered_set", RM_CXX_HASH_TABLE, 1},
    {"unordered_multiset", RM_CXX_HASH_TABLE, 1},
    {"unordered_map", RM_CXX_HASH_TABLE, 2},
    {"unordered_multimap", RM_CXX_HASH_TABLE, 2},
    {"unique_ptr", RM_CXX_UNIQUE_PTR, 1},
    {"shared_ptr", RM_CXX_SHARED_PTR, 1},
    {"weak_ptr", RM_CXX_WEAK_PTR, 1},
    {"function", RM_CXX_FUNCTION, 1},
};

// For each form and library: its size, and a member that its encoding has in every release.
static const struct {
    uint64_t size;
    const char *member;
} forms[][2] = {
    [RM_CXX_STRING] = {{24, "__data_"}, {32, "_M_string_length"}},
    [RM_CXX_VECTOR] = {{24, "__begin_"}, {24, "_M_end_of_storage"}},
    [RM_CXX_TREE] = {{24, "__begin_node_"}, {48, "_M_node_count"}},
    [RM_CXX_HASH_TABLE] = {{40, "__bucket_list_"}, {56, "_M_single_bucket"}},
    [RM_CXX_UNIQUE_PTR] = {{8, "__ptr_"}, {8, "_M_head_impl"}},
    [RM_CXX_SHARED_PTR] = {{16, "__cntrl_"}, {16, "_M_pi"}},
    [RM_CXX_WEAK_PTR] = {{16, "__cntrl_"}, {16, "_M_pi"}},
    [RM_CXX_FUNCTION] = {{32, "__buf_"}, {32, "_M_manager"}},
};

typedef struct context {
    rm_request *request;
    rm_cxx_dialect dialect;
    unsigned depth;
} context;

static rm_type *type_named(context c, const char *name);

static rm_type *new_type(context c, rm_type type) {
    rm_type *made = rm_alloc(c.request->arena, 1, sizeof *made);
    *made = type;
    return made;
}

static rm_type *opaque_type(context c, const char *name) {
    return new_type(c, (rm_type){.kind = RM_TYPE_OPAQUE, .name = name});
}

static rm_type *scalar_named(context c, const char *name) {
    static const char *const letters[][2] = {
        {"bool", "B"},  {"char", "c"},           {"signed char", "c"}, {"unsigned char", "C"},
        {"short", "s"}, {"unsigned short", "S"}, {"int", "i"},         {"unsigned int", "I"},
        {"long", "q"},  {"unsigned long", "Q"},  {"long long", "q"},   {"unsigned long long", "Q"},
        {"float", "f"}, {"double", "d"},         {"Class", "#"},       {"SEL", ":"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(letters); i++) {
        if (strcmp(name, letters[i][0]) != 0)
            continue;
        rm_type *type = new_type(c, rm_simple_types[(unsigned char)letters[i][1][0]]);
        type->alignment = type->size;
        return type;
    }
    return NULL;
}

// Removes ARC's qualifier from the name. Unknown where there is none.
static rm_strength take_ownership(context c, const char **name) {
    static const char *const qualifiers[] = {
        [RM_STRONG] = "__strong", [RM_WEAK] = "__weak", [RM_UNRETAINED] = "__unsafe_unretained"};
    for (rm_strength strength = RM_STRONG; strength <= RM_UNRETAINED; strength++) {
        const char *rest = rm_without_qualifier(c.request->arena, *name, qualifiers[strength]);
        if (rest) {
            *name = rest;
            return strength;
        }
    }
    return RM_STRENGTH_UNKNOWN;
}

// Null for what is no pointer, object or block.
static rm_type *pointer_named(context c, const char *name) {
    rm_arena *arena = c.request->arena;
    rm_strength written = take_ownership(c, &name);
    rm_strength assumed = c.dialect.is_strong_by_default ? RM_STRONG : RM_STRENGTH_UNKNOWN;
    rm_type type = {.size = 8, .alignment = 8, .ownership = written ? written : assumed};
    size_t length = strlen(name);
    const char *declarator = strchr(name, '(');
    if (length == 0)
        return NULL;
    char last = name[length - 1];
    if (last == ')' && declarator && rm_starts_with(declarator, "(^)")) {
        type.kind = RM_TYPE_BLOCK;
    } else if (strcmp(name, "id") == 0 || (rm_starts_with(name, "id<") && last == '>')) {
        type.kind = RM_TYPE_OBJECT;
    } else if (last == '*') {
        size_t class_length = strcspn(name, "<* ");
        bool is_to_pointer = length > 2 && strchr(name + length - 3, '*') != name + length - 1;
        bool is_to_id = class_length == 2 && rm_starts_with(name, "id");
        const char *class_name = rm_copy_string(arena, name, class_length);
        bool may_be_object = !is_to_pointer && !is_to_id && !strchr(class_name, ':');
        if (written && may_be_object && strcmp(class_name, "objc_class") != 0) {
            type.kind = RM_TYPE_OBJECT;
            type.name = class_name;
        } else {
            type.kind = RM_TYPE_POINTER;
            type.element = opaque_type(c, class_name);
            type.ownership = may_be_object ? assumed : RM_STRENGTH_UNKNOWN;
        }
    } else {
        return NULL;
    }
    return new_type(c, type);
}

// With an opaque half, the position of the other is unknown too.
static rm_type *pair_of(context c, const char *first_name, const char *second_name) {
    rm_arena *arena = c.request->arena;
    rm_type *first = type_named(c, first_name), *second = type_named(c, second_name);
    const char *name = rm_format(arena, "std::pair<%s, %s>", first_name, second_name);
    if (!first->alignment || !second->alignment)
        return opaque_type(c, name);
    uint64_t alignment = rm_max(first->alignment, second->alignment);
    uint64_t offset = rm_round_up(first->size, second->alignment);
    rm_type *pair = new_type(c, (rm_type){.kind = RM_TYPE_STRUCT,
                                          .name = name,
                                          .size = rm_round_up(offset + second->size, alignment),
                                          .alignment = alignment});
    RM_PUSH(arena, pair->members, (rm_member){"first", first, .is_placed = true});
    RM_PUSH(arena, pair->members,
            (rm_member){"second", second, .is_placed = true, .bit_offset = 8 * offset});
    return pair;
}

static const standard_class *standard_class_named(const char *name) {
    for (size_t i = 0; i < RM_COUNT_OF(standard_classes); i++)
        if (strcmp(name, standard_classes[i].name) == 0)
            return &standard_classes[i];
    return NULL;
}

// The standard ones take no room. A comparator or a hasher of the program's own may, so it passes
// only where the class's size has been checked.
static bool has_usual_policies(const standard_class *standard, const rm_cxx_template *parts,
                               bool is_size_checked) {
    static const char *const policies[] = {
        "std::allocator<", "std::char_traits<", "std::default_delete<", "std::less<",
        "std::greater<",   "std::hash<",        "std::equal_to<"};
    for (size_t i = standard->own_arguments; i < parts->count; i++) {
        bool is_allocator_or_deleter = i + 1 == parts->count;
        bool is_usual = is_size_checked && !is_allocator_or_deleter;
        for (size_t p = 0; p < RM_COUNT_OF(policies); p++)
            is_usual |= rm_starts_with(parts->arguments[i], policies[p]);
        if (!is_usual)
            return false;
    }
    return true;
}

static bool is_decoded(const standard_class *standard, const rm_cxx_template *parts) {
    if (parts->count < standard->own_arguments)
        return false;
    if (standard->form == RM_CXX_STRING)
        return strcmp(parts->arguments[0], "char") == 0;
    // A vector of bool is one of bits.
    return standard->form != RM_CXX_VECTOR || strcmp(parts->arguments[0], "bool") != 0;
}

static bool is_spelling_of_string(const char *name) {
    return strcmp(name, "std::basic_string<char>") == 0 ||
           strcmp(name, "std::basic_string<char, std::char_traits<char>, std::allocator<char>>") ==
               0;
}

static const char *short_name(context c, const standard_class *standard,
                              const rm_cxx_template *parts) {
    rm_arena *arena = c.request->arena;
    if (standard->form == RM_CXX_STRING)
        return "std::string";
    const char *arguments[2] = {"", ""};
    for (size_t i = 0; i < standard->own_arguments; i++) {
        bool is_string = is_spelling_of_string(parts->arguments[i]);
        const char *plain = rm_without_qualifier(arena, parts->arguments[i], "__strong");
        arguments[i] = is_string ? "std::string" : plain ? plain : parts->arguments[i];
    }
    return rm_format(arena, "std::%s<%s%s%s>", standard->name, arguments[0],
                     arguments[1][0] ? ", " : "", arguments[1]);
}

static rm_type *standard_type(context c, const standard_class *standard,
                              const rm_cxx_template *parts) {
    rm_cxx_class *cxx = rm_alloc(c.request->arena, 1, sizeof *cxx);
    *cxx = (rm_cxx_class){standard->form, c.dialect, standard->name, standard->own_arguments == 2};
    rm_type *type = new_type(c, (rm_type){.kind = RM_TYPE_CXX,
                                          .name = short_name(c, standard, parts),
                                          .size = forms[standard->form][c.dialect.library].size,
                                          .alignment = 8,
                                          .cxx = cxx});
    if (standard->form == RM_CXX_FUNCTION && c.dialect.library == RM_LIBCXX) {
        type->alignment = rm_long_double_size(c.request->target);
        uint64_t buffer = rm_round_up(RM_LIBCXX_FUNCTION_BUFFER, type->alignment);
        type->size = rm_round_up(buffer + 8, type->alignment);
    }
    type->element = cxx->is_map ? pair_of(c, parts->arguments[0], parts->arguments[1])
                                : type_named(c, parts->arguments[0]);
    return type;
}

// A mangled name repeats types by their numbers, and one that is __unsafe_unretained shifts those
// unseen. The allocator repeats the elements' types, and so shows whether that has happened.
static bool agrees_with_allocator(const standard_class *standard, const rm_cxx_template *parts) {
    const char *last = parts->arguments[parts->count - 1];
    bool has_allocator = parts->count > standard->own_arguments;
    for (size_t i = 0; has_allocator && i < standard->own_arguments; i++)
        if (!strstr(last, parts->arguments[i]))
            return false;
    return true;
}

static rm_type *template_named(context c, const char *name) {
    rm_cxx_template parts;
    name = strcmp(name, "std::string") == 0 ? "std::basic_string<char>" : name;
    if (!rm_starts_with(name, "std::") ||
        !rm_split_cxx_template(c.request->arena, name + strlen("std::"), &parts))
        return NULL;
    if (strcmp(parts.name, "pair") == 0 && parts.count == 2)
        return pair_of(c, parts.arguments[0], parts.arguments[1]);
    const standard_class *standard = standard_class_named(parts.name);
    if (!standard || !is_decoded(standard, &parts) || !has_usual_policies(standard, &parts, false))
        return NULL;
    if (!c.dialect.is_strong_by_default && !agrees_with_allocator(standard, &parts))
        return NULL;
    return standard_type(c, standard, &parts);
}

static rm_type *type_named(context c, const char *name) {
    if (c.depth++ == DEEPEST_NESTING)
        return opaque_type(c, name);
    const char *unqualified = rm_without_qualifier(c.request->arena, name, "const");
    name = unqualified ? unqualified : name;
    name += rm_starts_with(name, "__kindof ") ? strlen("__kindof ") : 0;
    rm_type *type = scalar_named(c, name);
    type = type ? type : template_named(c, name);
    type = type ? type : pointer_named(c, name);
    return type ? type : opaque_type(c, name);
}

rm_cxx_dialect rm_cxx_dialect_of(const rm_request *request, rm_cxx_library library) {
    const rm_target *target = request->target;
    return (rm_cxx_dialect){.library = library,
                            .has_alternate_strings =
                                target->is_darwin && target->cpu == RM_CPU_ARM64};
}

const rm_type *rm_cxx_type_named(rm_request *request, const char *name, rm_cxx_dialect dialect) {
    return type_named((context){request, dialect, 0}, name);
}

const rm_type *rm_demangled_cxx_type(rm_request *request, const char *name) {
    if (!name)
        return NULL;
    rm_cxx_library library = strstr(name, "std::__1::") ? RM_LIBCXX : RM_LIBSTDCXX;
    return rm_cxx_type_named(request, rm_without_inline_namespaces(request->arena, name),
                             rm_cxx_dialect_of(request, library));
}

// The struct, at any depth, that has a member of this name; or null.
static const rm_type *record_with(const rm_type *type, const char *name) {
    for (size_t i = 0; i < type->members.count; i++) {
        const rm_member *member = &type->members.items[i];
        if (member->name && strcmp(member->name, name) == 0)
            return type;
        const rm_type *inner = record_with(member->type, name);
        if (inner)
            return inner;
    }
    return NULL;
}

// An encoding has no namespaces, so it takes the members to tell std::vector from another vector.
static bool find_dialect(const rm_type *encoded, rm_cxx_form form, context *c) {
    for (rm_cxx_library library = RM_LIBCXX; library <= RM_LIBSTDCXX; library++) {
        if (!record_with(encoded, forms[form][library].member))
            continue;
        c->dialect = rm_cxx_dialect_of(c->request, library);
        const rm_type *short_or_long = record_with(encoded, "__data_");
        if (form == RM_CXX_STRING && short_or_long)
            c->dialect.has_alternate_strings =
                short_or_long->members.items[0].name &&
                !strcmp(short_or_long->members.items[0].name, "__data_");
        return true;
    }
    return false;
}

static bool has_size_of(rm_request *request, rm_type *encoded, const rm_type *standard) {
    // The encodings of these leave out the alignment of a buffer, and the type of bitfields.
    if (standard->cxx->form == RM_CXX_FUNCTION || standard->cxx->form == RM_CXX_STRING)
        return true;
    rm_layout_rule rule = {rm_long_double_size(request->target), RM_NATURAL_ALIGNMENT, 8, true};
    return rm_measure_type(encoded, &rule).size == standard->size;
}

static bool adopt(rm_request *request, rm_type *type, bool is_arc, uint64_t origin) {
    if (!type->name || !strchr(type->name, '<') || strlen(type->name) > RM_MAX_CXX_NAME)
        return false;
    rm_cxx_template parts;
    context c = {.request = request};
    const char *name = rm_without_inline_namespaces(request->arena, type->name);
    if (!rm_split_cxx_template(request->arena, name, &parts))
        return false;
    const standard_class *standard = standard_class_named(parts.name);
    if (!standard || !is_decoded(standard, &parts) || !has_usual_policies(standard, &parts, true) ||
        !find_dialect(type, standard->form, &c))
        return false;
    c.dialect.is_strong_by_default = is_arc;
    c.dialect.origin = origin;
    const rm_type *adopted = standard_type(c, standard, &parts);
    if (!has_size_of(request, type, adopted))
        return false;
    *type = *adopted;
    return true;
}

void rm_adopt_cxx_types(rm_request *request, rm_type *type, bool is_arc, uint64_t origin) {
    if (type->kind == RM_TYPE_ARRAY)
        rm_adopt_cxx_types(request, type->element, is_arc, origin);
    // No member of a union is known to be the live one.
    if (type->kind != RM_TYPE_STRUCT || adopt(request, type, is_arc, origin))
        return;
    for (size_t i = 0; i < type->members.count; i++)
        rm_adopt_cxx_types(request, type->members.items[i].type, is_arc, origin);
}

bool rm_cxx_may_refer(const rm_type *type) {
    if (type->kind == RM_TYPE_CXX)
        return type->cxx->form >= RM_CXX_SHARED_PTR || type->cxx->form == RM_CXX_VECTOR ||
               rm_cxx_may_refer(type->element);
    if (type->kind == RM_TYPE_STRUCT)
        return rm_cxx_may_refer(type->members.items[0].type) ||
               rm_cxx_may_refer(type->members.items[1].type);
    return type->kind == RM_TYPE_OPAQUE || type->kind == RM_TYPE_POINTER || rm_is_reference(type);
}
