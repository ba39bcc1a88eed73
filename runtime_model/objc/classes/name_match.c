#include "runtime_model/objc/classes/name_match.h"

#include <ctype.h>

static bool is_path_character(char c) {
    bool is_beyond_ascii = (unsigned char)c >= 0x80;
    return isalnum((unsigned char)c) || is_beyond_ascii || c == '_' || c == '$' || c == '.';
}

// A dotted path, an arrow, or one other character. Empty at the end.
static rm_text take_token(const char **cursor) {
    const char *start = *cursor + strspn(*cursor, " ");
    const char *end = start;
    while (is_path_character(*end))
        end++;
    if (end == start && *end)
        end += strncmp(start, "->", 2) == 0 ? 2 : 1;
    *cursor = end;
    return (rm_text){start, (size_t)(end - start), false};
}

static bool is_token(rm_text token, char c) {
    return token.length == 1 && token.bytes[0] == c;
}

// Whether `whole` is `part`, or ends with a dot and `part`.
static bool ends_with_path(rm_text whole, rm_text part) {
    if (part.length > whole.length)
        return false;
    size_t start = whole.length - part.length;
    if (memcmp(whole.bytes + start, part.bytes, part.length) != 0)
        return false;
    return start == 0 || (part.length > 0 && whole.bytes[start - 1] == '.');
}

// Names leave out these two modules, and Swift's own descriptions do not.
static rm_text without_implied_module(rm_text path) {
    static const char *const modules[] = {"Swift.", "__C."};
    for (size_t i = 0; i < RM_COUNT_OF(modules); i++) {
        size_t length = strlen(modules[i]);
        if (path.length > length && memcmp(path.bytes, modules[i], length) == 0)
            return (rm_text){path.bytes + length, path.length - length, false};
    }
    return path;
}

static bool matches_token(rm_text typed, rm_text actual) {
    rm_text bare = without_implied_module(typed);
    bool is_bare = bare.length == actual.length && ends_with_path(actual, bare);
    return is_bare || ends_with_path(actual, typed);
}

// The cursor is after a "<", and moves past the ">" that closes it.
static void skip_arguments(const char **cursor) {
    for (size_t depth = 1; **cursor && depth > 0;) {
        rm_text token = take_token(cursor);
        depth += is_token(token, '<');
        depth -= is_token(token, '>');
    }
}

// Swift prints "Array<Int>" where a name has "[Int]". These are the tokens that stand for the
// brackets and the comma of each long form.
typedef struct short_form {
    const char *name, *open, *comma, *close;
} short_form;

static const short_form short_forms[] = {
    {"Array", "[", ",", "]"},
    {"Dictionary", "[", ":", "]"},
    {"Optional", NULL, ",", "?"},
};

enum { DEEPEST_BRACKET = 64 };

typedef struct typed_name {
    const char *cursor;
    const short_form *forms[DEEPEST_BRACKET]; // of the open brackets; null for an ordinary one
    size_t depth;
} typed_name;

static rm_text token_of(const char *text) {
    return (rm_text){text, strlen(text), false};
}

// Moves past the "<" of a long form.
static const short_form *take_long_form(typed_name *typed, rm_text path) {
    const char *after = typed->cursor;
    if (!is_token(take_token(&after), '<'))
        return NULL;
    for (size_t i = 0; i < RM_COUNT_OF(short_forms); i++)
        if (matches_token(path, token_of(short_forms[i].name))) {
            typed->cursor = after;
            return &short_forms[i];
        }
    return NULL;
}

// The next token, as it would be in the short form.
static rm_text take_typed_token(typed_name *typed) {
    rm_text token = take_token(&typed->cursor);
    if (token.length == 0 || typed->depth == DEEPEST_BRACKET)
        return token;
    const short_form *form = take_long_form(typed, token);
    if (form || strchr("<([", token.bytes[0]))
        typed->forms[typed->depth++] = form;
    if (form)
        return form->open ? token_of(form->open) : take_typed_token(typed);
    const short_form *around = typed->depth ? typed->forms[typed->depth - 1] : NULL;
    if (typed->depth && strchr(">)]", token.bytes[0])) {
        typed->depth--;
        return around ? token_of(around->close) : token;
    }
    return around && is_token(token, ',') ? token_of(around->comma) : token;
}

// Whether a plain path names a type in "App.Outer<Int>.Inner".
static bool matches_without_arguments(const char *typed, const char *name) {
    char path[RM_USUAL_CLASS_NAME];
    size_t length = 0;
    for (rm_text token = take_token(&name); token.length; token = take_token(&name)) {
        if (is_token(token, '<')) {
            skip_arguments(&name);
            continue;
        }
        if (token.length > sizeof path - length)
            return false;
        memcpy(path + length, token.bytes, token.length);
        length += token.length;
    }
    return matches_token(token_of(typed), (rm_text){path, length, false});
}

rm_name_match rm_match_swift_name(const char *typed, const char *name) {
    if (strcmp(typed, name) == 0)
        return RM_NAME_IS_EXACT;
    if (strstr(name, ">.") && matches_without_arguments(typed, name))
        return RM_NAME_LACKS_ARGUMENTS;
    rm_name_match match = RM_NAME_IS_SHORTER;
    typed_name tokens;
    tokens.cursor = typed;
    tokens.depth = 0;
    for (;;) {
        rm_text wanted = take_typed_token(&tokens);
        rm_text actual = take_token(&name);
        if (is_token(actual, '<') && !is_token(wanted, '<')) {
            skip_arguments(&name);
            actual = take_token(&name);
            match = RM_NAME_LACKS_ARGUMENTS;
        }
        if (!matches_token(wanted, actual))
            return RM_NAME_DIFFERS;
        if (actual.length == 0)
            return match;
    }
}

rm_name_match rm_match_class_name(const char *typed, const rm_class *cls) {
    if (strcmp(typed, cls->name) == 0)
        return RM_NAME_IS_EXACT;
    if (cls->runtime_name && strcmp(typed, cls->runtime_name) == 0)
        return RM_NAME_IS_EXACT;
    return rm_has_swift_name(cls) ? rm_match_swift_name(typed, cls->name) : RM_NAME_DIFFERS;
}
