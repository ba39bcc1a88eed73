#include "plugin/naming/pasted.h"

#include "plugin/naming/log_line.h"
#include "plugin/naming/number.h"
#include "plugin/naming/path.h"

#include <stdlib.h>

// Drops quotes and trailing punctuation, and leaves one space between words.
static const char *tidy(rm_arena *arena, const char *typed) {
    char *text = rm_alloc(arena, strlen(typed) + 1, 1);
    size_t length = 0;
    for (; *typed; typed++) {
        if ((unsigned char)*typed > ' ') {
            if (!strchr("\"'", *typed))
                text[length++] = *typed;
        } else if (length > 0 && text[length - 1] != ' ') {
            text[length++] = ' ';
        }
    }
    while (length > 0 && strchr(" :,;.", text[length - 1]))
        text[--length] = '\0';
    return text;
}

static const char *next_word(const char *text) {
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

// What follows "name = ", or null.
static const char *after_name(const char *text) {
    const char *equals = next_word(text);
    return strncmp(equals, "= ", 2) == 0 ? equals + 2 : NULL;
}

// What follows "(Type) ", or null.
static const char *after_type(const char *text) {
    if (*text != '(')
        return NULL;
    size_t depth = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '(')
            depth++;
        else if (*at == ')')
            depth--;
        if (depth == 0)
            return at[1] == ' ' ? at + 2 : NULL;
    }
    return NULL;
}

// LLDB prints a variable as `(Type) name = value` or `(Type) value`, and a register or a member as
// `name = value`. What follows the value describes it. Returns the value, or null for other text.
static const char *find_printed_value(rm_arena *arena, const char *text) {
    const char *typed = after_type(text);
    const char *value = after_name(typed ? typed : text);
    if (!value)
        value = typed;
    if (!value)
        return NULL;
    const char *rest = next_word(value);
    if (*rest && strchr("+-*/&|^", *rest))
        return NULL; // an expression
    const char *word = rm_copy_string(arena, value, strcspn(value, " "));
    uint64_t number;
    if (strcmp(word, "nil") != 0 && parse_number(word, strlen(word), &number))
        return NULL;
    // Without a type, `x = 0` is an assignment, and `a = 0x... b = 0x...` names two objects.
    return typed || (has_address(word) && !strstr(value, " = 0x")) ? word : NULL;
}

// What follows the "0x...:" that starts a line of `memory read`; null for another kind of line.
static const char *memory_contents(const char *text) {
    size_t length = hex_length(text, text);
    return length > 0 && text[length] == ':' ? text + length + 1 : NULL;
}

const char *unwrap_pasted(invocation *call, const char *typed) {
    const char *text = tidy(call->arena, typed);
    variable_path path;
    if (strchr(typed, '"') && parse_path(call->arena, typed, &path))
        return typed; // its quotes are those of a key
    if (parse_path(call->arena, text, &path))
        return text;
    if (memory_contents(text))
        return rm_copy_string(call->arena, text, hex_length(text, text));
    const char *value = find_printed_value(call->arena, text);
    return value ? value : address_in_log_line(call, text);
}

// Puts 8 bytes together from the units that `memory read` shows, lowest first: "11 8a 00 ...",
// "0x00008a11 0x011d8001" or "0x011d800100008a11".
static bool read_first_word(const char *units, uint64_t *word) {
    *word = 0;
    for (size_t bits = 0; bits < 64;) {
        units += strspn(units, " ");
        bool has_prefix = hex_length(units, units) > 0;
        const char *digits = has_prefix ? units + 2 : units;
        size_t count = strspn(digits, HEX_DIGITS);
        // A leading zero may have been dropped from a whole word.
        if (has_prefix && bits == 0 && count > 8 && count < 16)
            count = 16;
        bool is_unit = count == 2 || (has_prefix && (count == 4 || count == 8 || count == 16));
        if (!is_unit || bits + 4 * count > 64)
            return false;
        char *end;
        *word |= (uint64_t)strtoull(digits, &end, 16) << bits;
        if (*end && *end != ' ')
            return false;
        bits += 4 * count;
        units = end;
    }
    return true;
}

const char *unwrap_pasted_value(invocation *call, const char *typed) {
    const char *contents = memory_contents(tidy(call->arena, typed));
    if (!contents)
        return unwrap_pasted(call, typed);
    uint64_t word;
    if (read_first_word(contents, &word))
        return FORMAT(call, RM_WORD, word);
    fail(call, "the text after the colon is not 8 bytes in hex; `x/gx` shows them as one word");
    return NULL;
}
