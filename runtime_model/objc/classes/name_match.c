#include "runtime_model/objc/classes/name_match.h"

#include <ctype.h>

static bool is_path_character(char c) {
    bool is_beyond_ascii = (unsigned char)c >= 0x80;
    return isalnum((unsigned char)c) || is_beyond_ascii || c == '_' || c == '$' || c == '.';
}

// A dotted path, or one other character. Empty at the end.
static rm_text take_token(const char **cursor) {
    const char *start = *cursor + strspn(*cursor, " ");
    const char *end = start;
    while (is_path_character(*end))
        end++;
    if (end == start && *end)
        end++;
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
    rm_text short_form = without_implied_module(typed);
    bool is_short_form = short_form.length == actual.length && ends_with_path(actual, short_form);
    return is_short_form || ends_with_path(actual, typed);
}

// The cursor is after a "<", and moves past the ">" that closes it.
static void skip_arguments(const char **cursor) {
    const char *at = *cursor;
    for (size_t depth = 1; *at && depth > 0; at++) {
        bool is_arrow = at[-1] == '-';
        if (*at == '<')
            depth++;
        else if (*at == '>' && !is_arrow)
            depth--;
    }
    *cursor = at;
}

rm_name_match rm_match_swift_name(const char *typed, const char *name) {
    if (strcmp(typed, name) == 0)
        return RM_NAME_IS_EXACT;
    rm_name_match match = RM_NAME_IS_SHORTER;
    for (;;) {
        rm_text wanted = take_token(&typed);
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
