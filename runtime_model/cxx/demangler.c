#include "runtime_model/cxx/demangler.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Substitutions let a short name stand for a long one, so what is spelled has a limit of its own.
enum { MOST_BYTES_SPELLED = 1 << 20 };

typedef struct demangler {
    rm_arena *arena;
    const char *at;
    unsigned depth;
    size_t spelled;
    bool is_qualified; // by ARC: the type that is being read
    RM_ARRAY(const char *) substitutions;
} demangler;

static const char *read_type(demangler *d);

static bool take(demangler *d, const char *text) {
    size_t length = strlen(text);
    if (strncmp(d->at, text, length) != 0)
        return false;
    d->at += length;
    return true;
}

static bool is_digit(char c) {
    return isdigit((unsigned char)c);
}

// Null when a part is, so that a failure passes through.
static const char *join(demangler *d, const char *first, const char *between, const char *last) {
    if (!first || !last)
        return NULL;
    size_t length = strlen(first) + strlen(between) + strlen(last);
    d->spelled += length;
    if (length > RM_MAX_CXX_NAME || d->spelled > MOST_BYTES_SPELLED)
        return NULL;
    return rm_format(d->arena, "%s%s%s", first, between, last);
}

static const char *remember(demangler *d, const char *name) {
    if (name)
        RM_PUSH(d->arena, d->substitutions, name);
    return name;
}

static const char *read_identifier(demangler *d) {
    if (!is_digit(*d->at))
        return NULL;
    char *start;
    size_t length = strtoul(d->at, &start, 10);
    if (strnlen(start, length) != length)
        return NULL;
    d->at = start + length;
    return rm_copy_string(d->arena, start, length);
}

// Types up to an "E", as a function's parameters are.
static bool skip_types(demangler *d) {
    while (!take(d, "E"))
        if (!read_type(d))
            return false;
    return true;
}

static const char *end_unnamed(demangler *d, const char *name) {
    d->at += strspn(d->at, "0123456789");
    return take(d, "_") ? name : NULL;
}

static const char *read_bare_name(demangler *d) {
    take(d, "L"); // internal linkage
    if (take(d, "Ul"))
        return skip_types(d) ? end_unnamed(d, "lambda") : NULL;
    if (take(d, "Ut"))
        return end_unnamed(d, "unnamed");
    // An operator, a constructor or a destructor, in which a local class may be.
    if (isalpha((unsigned char)d->at[0]) && isalnum((unsigned char)d->at[1])) {
        d->at += 2;
        return "operator";
    }
    const char *name = read_identifier(d);
    if (name && strncmp(name, "$_", 2) == 0) // how clang names a lambda with no linkage
        return "lambda";
    return name && strcmp(name, "_GLOBAL__N_1") == 0 ? "(anonymous namespace)" : name;
}

static const char *read_unqualified_name(demangler *d) {
    const char *name = read_bare_name(d);
    while (name && take(d, "B")) // an ABI tag
        if (!read_identifier(d))
            return NULL;
    return name;
}

// After its "S".
static const char *read_substitution(demangler *d) {
    if (take(d, "a"))
        return "std::allocator";
    if (take(d, "b") ||
        take(d, "s")) // libstdc++'s string before GCC 5, which is laid out otherwise
        return "std::(old ABI)::string";
    size_t index = 0;
    if (is_digit(*d->at) || isupper((unsigned char)*d->at)) {
        char *end;
        index = strtoul(d->at, &end, 36);
        if (index >= d->substitutions.count)
            return NULL;
        index++;
        d->at = end;
    }
    return take(d, "_") && index < d->substitutions.count ? d->substitutions.items[index] : NULL;
}

// After its "L".
static const char *read_literal(demangler *d) {
    if (!read_type(d))
        return NULL;
    const char *sign = take(d, "n") ? "-" : "";
    size_t digits = strspn(d->at, "0123456789");
    const char *number = rm_copy_string(d->arena, d->at, digits);
    d->at += digits;
    return take(d, "E") ? join(d, sign, "", number) : NULL;
}

// Up to an "E".
static const char *read_arguments(demangler *d) {
    const char *list = "";
    while (list && !take(d, "E")) {
        const char *argument = take(d, "L") ? read_literal(d) : read_type(d);
        list = join(d, list, list[0] && argument && argument[0] ? ", " : "", argument);
    }
    return list;
}

// After their "I".
static const char *add_arguments(demangler *d, const char *name) {
    return join(d, join(d, name, "<", read_arguments(d)), "", ">");
}

// The parts of a nested name, up to `end`. Each prefix can be substituted, but not the whole.
static const char *read_parts(demangler *d, const char *end) {
    const char *name = NULL;
    bool is_new = false;
    if (take(d, "St"))
        name = "std";
    else if (take(d, "S") && !(name = read_substitution(d)))
        return NULL;
    while (!take(d, end)) {
        if (is_new)
            remember(d, name);
        if (take(d, "I"))
            name = add_arguments(d, name);
        else
            name = name ? join(d, name, "::", read_unqualified_name(d)) : read_unqualified_name(d);
        if (!name)
            return NULL;
        is_new = true;
    }
    return name;
}

static const char *read_name(demangler *d);

// After its "Z": a function, and something inside it.
static const char *read_local_name(demangler *d) {
    if (!read_name(d) || !skip_types(d))
        return NULL;
    const char *name = read_name(d);
    if (d->at[0] == '_' && is_digit(d->at[1])) // which of several with that name
        d->at += 2;
    return name && strcmp(name, "lambda") == 0 ? name : join(d, "(local)", "::", name);
}

static const char *read_unscoped_name(demangler *d) {
    const char *name =
        take(d, "St") ? join(d, "std", "::", read_unqualified_name(d)) : read_unqualified_name(d);
    return take(d, "I") ? add_arguments(d, remember(d, name)) : name;
}

static const char *read_name(demangler *d) {
    if (d->depth == RM_MAX_CXX_DEPTH)
        return NULL;
    d->depth++;
    const char *name;
    if (take(d, "N")) {
        d->at += strspn(d->at, "rVKRO"); // the qualifiers of a member function
        name = read_parts(d, "E");
    } else {
        name = take(d, "Z") ? read_local_name(d) : read_unscoped_name(d);
    }
    d->depth--;
    return name;
}

static const char *read_builtin(demangler *d) {
    static const char *const builtins[][2] = {
        {"v", "void"},           {"b", "bool"},
        {"c", "char"},           {"a", "signed char"},
        {"h", "unsigned char"},  {"s", "short"},
        {"t", "unsigned short"}, {"i", "int"},
        {"j", "unsigned int"},   {"l", "long"},
        {"m", "unsigned long"},  {"x", "long long"},
        {"f", "float"},          {"y", "unsigned long long"},
        {"d", "double"},         {"e", "long double"},
        {"n", "__int128"},       {"o", "unsigned __int128"},
        {"w", "wchar_t"},        {"z", "..."},
        {"Ds", "char16_t"},      {"Di", "char32_t"},
        {"Dn", "nullptr_t"},
    };
    for (size_t i = 0; i < RM_COUNT_OF(builtins); i++)
        if (take(d, builtins[i][0]))
            return builtins[i][1];
    return NULL;
}

// After its "U". ARC's qualifier and const make one substitution together.
static const char *read_vendor_type(demangler *d) {
    const char *qualifier = read_identifier(d);
    if (!qualifier)
        return NULL;
    take(d, "K");
    bool was_qualified = d->is_qualified;
    d->is_qualified |= strncmp(qualifier, "__", 2) == 0;
    const char *type = read_type(d);
    d->is_qualified = was_qualified;
    if (type && strcmp(qualifier, "block_pointer") == 0)
        return "void (^)()";
    if (strncmp(qualifier, "objcproto", strlen("objcproto")) == 0)
        return type;
    return join(d, qualifier, " ", type);
}

static const char *read_pointer(demangler *d) {
    const char *pointee = read_type(d);
    if (!pointee || strcmp(pointee, "objc_object") != 0)
        return join(d, pointee, " ", "*");
    // clang leaves __unsafe_unretained out of a name, and still counts it as a substitution.
    return d->is_qualified ? "id" : remember(d, "id");
}

static const char *read_array(demangler *d) {
    size_t digits = strspn(d->at, "0123456789");
    const char *count = rm_copy_string(d->arena, d->at, digits);
    d->at += digits;
    return take(d, "_") ? join(d, join(d, read_type(d), "[", count), "", "]") : NULL;
}

// A type that can be substituted from here on.
static const char *read_compound(demangler *d) {
    if (take(d, "P"))
        return read_pointer(d);
    if (take(d, "R"))
        return join(d, read_type(d), " ", "&");
    if (take(d, "O"))
        return join(d, read_type(d), " ", "&&");
    if (take(d, "K"))
        return join(d, "const", " ", read_type(d));
    if (take(d, "F") || take(d, "DoF"))
        return skip_types(d) ? "function" : NULL;
    if (take(d, "A"))
        return read_array(d);
    if (take(d, "U"))
        return read_vendor_type(d);
    if (take(d, "T"))
        return end_unnamed(d, "T");
    bool is_name = is_digit(*d->at) || (*d->at && strchr("NZS", *d->at));
    return is_name ? read_name(d) : NULL;
}

static const char *read_any_type(demangler *d) {
    const char *builtin = read_builtin(d);
    if (builtin)
        return builtin;
    if (take(d, "J")) // a pack of arguments
        return read_arguments(d);
    if (strncmp(d->at, "St", 2) == 0 || !take(d, "S"))
        return remember(d, read_compound(d));
    const char *name = read_substitution(d);
    return take(d, "I") ? remember(d, add_arguments(d, name)) : name;
}

static const char *read_type(demangler *d) {
    if (d->depth == RM_MAX_CXX_DEPTH)
        return NULL;
    d->depth++;
    const char *type = read_any_type(d);
    d->depth--;
    return type;
}

static const char *keep_only(rm_arena *arena, const struct rm_allocation *mark, const char *name) {
    if (name)
        return rm_release_since(arena, mark, name);
    rm_release_after(arena, mark);
    return NULL;
}

const char *rm_demangle_cxx_type(rm_arena *arena, const char *mangled) {
    if (strlen(mangled) > RM_MAX_CXX_NAME)
        return NULL;
    const struct rm_allocation *mark = arena->newest;
    demangler d = {.arena = arena, .at = mangled};
    const char *name = read_type(&d);
    return keep_only(arena, mark, *d.at ? NULL : name);
}

const char *rm_demangle_class_of(rm_arena *arena, const char *symbol, const char *member) {
    demangler d = {.arena = arena, .at = symbol};
    if (!symbol || strlen(symbol) > RM_MAX_CXX_NAME || !take(&d, "_ZN"))
        return NULL;
    const struct rm_allocation *mark = arena->newest;
    return keep_only(arena, mark, read_parts(&d, member));
}
