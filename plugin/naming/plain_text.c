#include "plugin/naming/plain_text.h"

// U+FF01 to U+FF5E repeat ASCII's "!" to "~".
enum { FIRST_FULL_WIDTH = 0xff01, LAST_FULL_WIDTH = 0xff5e };

typedef struct replacement {
    uint32_t first, last;
    const char *plain;
} replacement;

static const replacement replacements[] = {
    // Quotes
    {0x00ab, 0x00ab, "\""},
    {0x00bb, 0x00bb, "\""},
    {0x2018, 0x201f, "\""},
    {0x2039, 0x203a, "\""},
    {0x300c, 0x300f, "\""},
    {0xff02, 0xff02, "\""},
    {0xff07, 0xff07, "\""},
    // Spaces
    {0x00a0, 0x00a0, " "},
    {0x2000, 0x200a, " "},
    {0x2028, 0x2029, " "},
    {0x202f, 0x202f, " "},
    {0x205f, 0x205f, " "},
    {0x3000, 0x3000, " "},
    // Invisible: the soft hyphen, zero-width characters, marks of direction and of byte order
    {0x00ad, 0x00ad, ""},
    {0x200b, 0x200f, ""},
    {0x202a, 0x202e, ""},
    {0x2060, 0x2069, ""},
    {0xfeff, 0xfeff, ""},
    // Hyphens, dashes and the minus sign
    {0x2010, 0x2015, "-"},
    {0x2212, 0x2212, "-"},
    {0xfe58, 0xfe58, "-"},
    {0xfe63, 0xfe63, "-"},
    // Autocorrection, which makes a multiplication sign of the x in 0x10
    {0x00d7, 0x00d7, "x"},
    {0x2026, 0x2026, "..."},
    {0x2192, 0x2192, "->"},
    // What Chinese and Japanese input methods give for the punctuation keys
    {0x3001, 0x3001, ","},
    {0x3002, 0x3002, "."},
    {0x300a, 0x300a, "<"},
    {0x300b, 0x300b, ">"},
    {0x3010, 0x3010, "["},
    {0x3011, 0x3011, "]"},
    {0x301c, 0x301c, "~"},
    {0xffe5, 0xffe5, "$"},
};

// `text` is not empty.
static character first_character(const char *text) {
    return next_character(text, strnlen(text, 4));
}

// Null for a character that is not in the table.
static const char *replacement_of(character c) {
    bool is_ascii = c.length == 1;
    for (size_t i = 0; c.is_valid && !is_ascii && i < RM_COUNT_OF(replacements); i++)
        if (c.code >= replacements[i].first && c.code <= replacements[i].last)
            return replacements[i].plain;
    return NULL;
}

static size_t length_if_replaced_by(const char *text, char plain) {
    if (!*text)
        return 0;
    character c = first_character(text);
    const char *replaced = replacement_of(c);
    return replaced && replaced[0] == plain ? c.length : 0;
}

size_t quote_length(const char *text) {
    return *text == '"' || *text == '\'' ? 1 : length_if_replaced_by(text, '"');
}

size_t unicode_space_length(const char *text) {
    return length_if_replaced_by(text, ' ');
}

const char *plain_text(rm_arena *arena, const char *typed) {
    output plain = {.arena = arena};
    while (*typed) {
        character c = first_character(typed);
        const char *replaced = replacement_of(c);
        if (replaced) {
            if (replaced[0] != '"')
                output_append(&plain, replaced, strlen(replaced));
        } else if (c.is_valid && c.code >= FIRST_FULL_WIDTH && c.code <= LAST_FULL_WIDTH) {
            char ascii = (char)(c.code - FIRST_FULL_WIDTH + '!');
            output_append(&plain, &ascii, 1);
        } else {
            output_append(&plain, typed, c.length);
        }
        typed += c.length;
    }
    output_append(&plain, "", 1);
    return plain.bytes.items;
}

const char *text_after(rm_arena *arena, const char *typed, char plain) {
    while (*typed) {
        size_t length = first_character(typed).length;
        const char *converted = plain_text(arena, rm_copy_string(arena, typed, length));
        typed += length;
        if (converted[0] == plain)
            break;
    }
    return typed;
}
