#include "plugin/naming/words.h"

#include "plugin/naming/log_line.h"
#include "plugin/naming/plain_text.h"

#include <ctype.h>

typedef RM_ARRAY(const char *) string_list;

static bool has_quote(const char *text) {
    while (*text && !quote_length(text))
        text++;
    return *text != '\0';
}

// What follows the opening quote of `"text` or `--flag="text`; null when no quote opens there.
static const char *after_opening_quote(const char *text) {
    const char *equals = strchr(text, '=');
    if (!quote_length(text) && equals)
        text = equals + 1;
    return quote_length(text) ? text + quote_length(text) : NULL;
}

const char *without_quotes(rm_arena *arena, const char *text) {
    const char *inside = text + quote_length(text);
    for (const char *at = inside; inside > text && *at; at++)
        if (quote_length(at) && !at[quote_length(at)])
            return rm_copy_string(arena, inside, (size_t)(at - inside));
    return text;
}

// The index of the word that closes a quote which word `first` leaves open; else `first`.
static size_t end_of_quote(const string_list *words, size_t first) {
    const char *inside = after_opening_quote(words->items[first]);
    if (!inside || has_quote(inside))
        return first;
    for (size_t i = first + 1; i < words->count; i++)
        if (has_quote(words->items[i]))
            return i;
    return first;
}

static string_list join_quoted(rm_arena *arena, const string_list *words) {
    string_list joined = {0};
    for (size_t i = 0; i < words->count; i++) {
        size_t last = end_of_quote(words, i);
        const char *word = join_words(arena, words->items + i, last - i + 1);
        RM_PUSH(arena, joined, word);
        i = last;
    }
    return joined;
}

// The space before the first `--flag` inside a word, or null. Editors turn "--" into one dash.
static const char *find_inner_flag(const char *text) {
    static const char *const starts[] = {" --", " \u2013", " \u2014"};
    for (; *text; text++)
        for (size_t i = 0; i < RM_COUNT_OF(starts); i++) {
            size_t length = strlen(starts[i]);
            if (strncmp(text, starts[i], length) == 0 && isalpha((unsigned char)text[length]))
                return text;
        }
    return NULL;
}

// After an unmatched quote, as in "this object's deinit", the flags are inside the last word.
static void split_off_flags(rm_arena *arena, string_list *words) {
    const char *last = words->items[words->count - 1];
    const char *at = find_inner_flag(last);
    if (!at)
        return;
    words->items[words->count - 1] = rm_copy_string(arena, last, (size_t)(at - last));
    for (at += strspn(at, " "); *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        RM_PUSH(arena, *words, rm_copy_string(arena, at, length));
        at += length;
    }
}

static void add_word(rm_arena *arena, command_word word, command_line *line) {
    const char *typed = rm_copy_string(arena, word.typed, word.typed_length);
    word.plain = plain_text(arena, without_quotes(arena, typed));
    // Nothing is left of a word of invisible characters, but "" is a word.
    if (word.plain[0] || !typed[0] || quote_length(typed))
        RM_PUSH(arena, line->words, word);
}

// The length of `text` up to its first Unicode space outside quotes.
static size_t word_length(const char *text) {
    const char *at = text;
    bool is_quoted = false;
    for (; *at && (is_quoted || !unicode_space_length(at)); at++) {
        bool may_open = at == text || at[-1] == '=';
        if (quote_length(at))
            is_quoted = !is_quoted && may_open;
    }
    return (size_t)(at - text);
}

static void split_at_unicode_spaces(rm_arena *arena, const char *text, command_line *line) {
    size_t count_before = line->words.count;
    if (!*text)
        add_word(arena, (command_word){.typed = text}, line);
    while (*text) {
        command_word word = {.typed = text,
                             .typed_length = word_length(text),
                             .is_joined = line->words.count > count_before};
        if (word.typed_length > 0)
            add_word(arena, word, line);
        text += word.typed_length;
        text += unicode_space_length(text);
    }
}

static string_list list_words(rm_arena *arena, char **words) {
    string_list list = {0};
    for (; words && *words; words++)
        RM_PUSH(arena, list, *words);
    return list;
}

command_line split_words(rm_arena *arena, char **words) {
    command_line line = {0};
    string_list list = list_words(arena, words);
    for (size_t i = 0; i < list.count && !line.has_address; i++)
        line.has_address = has_address(plain_text(arena, list.items[i]));
    if (line.has_address)
        split_off_flags(arena, &list);
    list = join_quoted(arena, &list);
    for (size_t i = 0; i < list.count; i++)
        split_at_unicode_spaces(arena, list.items[i], &line);
    return line;
}

const char *typed_spelling(rm_arena *arena, char **words, const char *plain) {
    if (has_address(plain))
        return NULL; // it is no name
    string_list list = list_words(arena, words);
    list = join_quoted(arena, &list);
    for (size_t i = 0; i < list.count; i++) {
        const char *typed = list.items[i];
        const char *equals = strchr(typed, '=');
        if (equals && plain_text(arena, typed)[0] == '-')
            typed = equals + 1;
        const char *unquoted = without_quotes(arena, typed);
        if (strcmp(typed, plain) != 0 && strcmp(plain_text(arena, unquoted), plain) == 0)
            return strcmp(unquoted, plain) != 0 ? unquoted : typed;
    }
    return NULL;
}

const char *join_words(rm_arena *arena, const char *const *words, size_t count) {
    output joined = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            output_append(&joined, " ", 1);
        output_append(&joined, words[i], strlen(words[i]));
    }
    output_append(&joined, "", 1);
    return joined.bytes.items;
}
