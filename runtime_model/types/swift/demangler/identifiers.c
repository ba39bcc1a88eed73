// Identifiers, and the substitutions that stand for earlier parts.
#include "runtime_model/types/swift/demangler/demangler.h"
#include "runtime_model/types/swift/demangler/punycode.h"

#include <ctype.h>

enum { LETTERS = 26 };

typedef struct identifier {
    char text[RM_MAX_SWIFT_IDENTIFIER];
    size_t length;
} identifier;

static size_t index_of_letter(uint8_t letter) {
    return (size_t)(tolower(letter) - 'a');
}

static bool ends_word(char previous, char next) {
    return next == '_' || (isupper((uint8_t)next) && !isupper((uint8_t)previous));
}

// Words begin at anything but a digit or "_", and end before "_" or a capital after a small letter.
// Those of one character are not numbered.
static void remember_words(rm_demangler *d, rm_text part) {
    const char *text = part.bytes;
    size_t start = 0;
    while (start < part.length) {
        if (text[start] == '_' || isdigit((uint8_t)text[start])) {
            start++;
            continue;
        }
        size_t end = start + 1;
        while (end < part.length && !ends_word(text[end - 1], text[end]))
            end++;
        if (end - start >= 2 && d->word_count < RM_MANGLED_WORDS)
            d->words[d->word_count++] = (rm_text){text + start, end - start, false};
        start = end;
    }
}

static bool append(identifier *name, rm_text more) {
    if (more.length > sizeof name->text - name->length)
        return false;
    memcpy(name->text + name->length, more.bytes, more.length);
    name->length += more.length;
    return true;
}

// A length, and then that many characters.
static bool take_part(rm_demangler *d, bool is_punycode, rm_text *part) {
    size_t length = rm_take_number(d);
    if (is_punycode)
        rm_take_if(d, '_');
    if (length == 0 || length > d->length - d->at)
        return false;
    *part = (rm_text){(const char *)d->bytes + d->at, length, false};
    d->at += length;
    return true;
}

// "4User", or after a "0" a mix of such parts and of letters that stand for earlier words. The last
// such letter is a capital, and a "0" stands for a last part that is empty.
static const char *take_words(rm_demangler *d, bool has_more_words) {
    identifier name;
    name.length = 0;
    do {
        while (has_more_words && isalpha(rm_peek_letter(d))) {
            uint8_t letter = rm_take_letter(d);
            size_t index = index_of_letter(letter);
            if (index >= d->word_count || !append(&name, d->words[index]))
                return NULL;
            has_more_words = islower(letter);
        }
        if (rm_take_if(d, '0'))
            break;
        rm_text part;
        if (!take_part(d, false, &part) || !append(&name, part))
            return NULL;
        remember_words(d, part);
    } while (has_more_words);
    return rm_copy_string(d->request->arena, name.text, name.length);
}

bool rm_take_identifier(rm_demangler *d) {
    bool has_words = rm_take_if(d, '0');
    const char *name = NULL;
    rm_text encoded;
    if (!has_words || !rm_take_if(d, '0'))
        name = take_words(d, has_words);
    else if (take_part(d, true, &encoded))
        name = rm_decode_punycode(d->request->arena, encoded);
    if (!name || !*name)
        return false;
    rm_mangled node = {.kind = RM_MANGLED_IDENTIFIER, .text = name};
    rm_add_substitution(d, node);
    return rm_push_node(d, node);
}

// What tells a private or local type from others of its name. It is not shown.
bool rm_take_discriminator(rm_demangler *d) {
    if (rm_take_if(d, 'L'))
        return rm_pop_identifier(d) != NULL;
    uint32_t index;
    return rm_take_any(d, "abcdefghijABCDEFGHIJ") || rm_take_index(d, &index);
}

static bool push_substitution(rm_demangler *d, size_t index, size_t repeats) {
    if (index >= d->substitutions.count)
        return false;
    for (size_t i = 0; i < rm_max(repeats, 1); i++)
        if (!rm_push_node(d, d->substitutions.items[index]))
            return false;
    return true;
}

// Letters, each perhaps after a number of repeats, of which the last is a capital. Past "Z" it is
// an index instead.
bool rm_take_substitutions(rm_demangler *d) {
    for (;;) {
        bool has_number = isdigit(rm_peek_letter(d));
        size_t number = rm_take_number(d);
        uint8_t letter = rm_take_letter(d);
        if (letter == '_')
            return push_substitution(d, LETTERS + number + has_number, 1);
        if (!isalpha(letter) || !push_substitution(d, index_of_letter(letter), number))
            return false;
        if (isupper(letter))
            return true;
    }
}
