#include "plugin/commands/method/message.h"

#include "plugin/arguments.h"
#include "plugin/naming/words.h"

#include <ctype.h>

// How source code spells a selector. LLDB turns @"name" into @name.
static const char *const wrappers[] = {"@selector(", "#selector(", "NSSelectorFromString(",
                                       "sel_registerName(", "Selector("};

static bool is_sign(char c) {
    return c == '-' || c == '+';
}

static bool is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static const char *trimmed(rm_arena *arena, const char *start, const char *end) {
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    return rm_copy_string(arena, start, (size_t)(end - start));
}

// The bracket or parenthesis that closes the one at `open`, or else the end of the text.
static const char *closing(const char *open) {
    size_t depth = 0;
    for (; *open; open++) {
        depth += *open == '(' || *open == '[';
        if ((*open == ')' || *open == ']') && --depth == 0)
            break;
    }
    return open;
}

static size_t wrapper_length(const char *text) {
    for (size_t i = 0; i < RM_COUNT_OF(wrappers); i++)
        if (strncmp(text, wrappers[i], strlen(wrappers[i])) == 0)
            return strlen(wrappers[i]);
    return 0;
}

// "setName:age:" from "(void)setName:(id)name age:(int)age;", or from the same with arguments.
static const char *join_keywords(rm_arena *arena, const char *text) {
    char *selector = rm_alloc(arena, strlen(text) + 1, 1), *end = selector;
    const char *first_word = NULL;
    while (*text) {
        const char *word = text;
        while (is_name_character(*text))
            text++;
        size_t length = (size_t)(text - word);
        if (length && !first_word)
            first_word = rm_copy_string(arena, word, length);
        if (*skip_spaces(text) == ':') {
            memcpy(end, word, length);
            end += length;
            *end++ = ':';
            text = skip_spaces(text) + 1;
        } else if (*text == '(' || *text == '[') {
            text = closing(text);
        } else if (*text) {
            text++;
        }
    }
    return *selector || !first_word ? selector : first_word;
}

static const char *bare_selector(rm_arena *arena, const char *text) {
    size_t length = wrapper_length(text);
    if (length)
        text = trimmed(arena, text + length, closing(text + length - 1));
    text += text[0] == '@';
    if (strpbrk(text, " ("))
        return join_keywords(arena, text);
    // A selector made at run time may have any character, but none ends with these.
    const char *end = text + strlen(text);
    while (end > text && strchr(";,.]", end[-1]))
        end--;
    return trimmed(arena, text, end);
}

// "-[Feed(Paging) reload]" in a backtrace or a log, or else "[feed reload]" as all of the text.
static const char *find_brackets(const char *text) {
    for (const char *at = text; *at; at++)
        if (is_sign(at[0]) && at[1] == '[')
            return at;
    const char *rest = text[0] == '[' ? closing(text) : "";
    return rest[0] && strspn(rest + 1, "; ") == strlen(rest + 1) ? text : NULL;
}

static void parse_brackets(rm_arena *arena, const char *start, typed_message *message) {
    const char *open = start + is_sign(*start), *close = closing(open);
    const char *inside = trimmed(arena, open + 1, close);
    const char *name_end = inside + strcspn(inside, " ");
    const char *selector = skip_spaces(name_end);
    if (is_sign(*start))
        name_end = inside + strcspn(inside, " (");
    message->receiver = trimmed(arena, inside, name_end);
    message->selector = bare_selector(arena, selector);
    // In source code, [Feed new] is a message to the class.
    message->is_to_class = *start == '+' || (*start == '[' && isupper((unsigned char)inside[0]));
}

static bool ends_with_colon(const char *word) {
    return *word && word[strlen(word) - 1] == ':';
}

// The index of the operand where the selector starts. There are at least two.
static size_t find_selector(const invocation *call) {
    const char *const *words = call->operands.items;
    for (size_t i = 1; i < call->operands.count; i++)
        if ((is_sign(words[i][0]) && words[i][1] != '>') || wrapper_length(words[i]))
            return i;
    size_t first = call->operands.count - 1;
    while (first > 1 && ends_with_colon(words[first]) && ends_with_colon(words[first - 1]))
        first--;
    return first;
}

static void parse_receiver_and_selector(invocation *call, typed_message *message) {
    size_t first = find_selector(call);
    const char *selector = joined_operands(call, first);
    const char *exact = typed_spelling(call->arena, call->words, selector);
    message->receiver = join_words(call->arena, call->operands.items, first);
    message->is_to_class = selector[0] == '+';
    message->selector = bare_selector(call->arena, skip_spaces(selector + is_sign(selector[0])));
    message->exact_selector = exact ? exact + is_sign(exact[0]) : NULL;
}

bool parse_message(invocation *call, typed_message *message) {
    *message = (typed_message){0};
    const char *text = joined_operands(call, 0);
    const char *brackets = find_brackets(text);
    if (brackets) {
        parse_brackets(call->arena, brackets, message);
        // One word before a method's whole name, and none after it, is the receiver.
        const char *first = call->operands.items[0];
        const char *rest = closing(brackets + is_sign(*brackets));
        if (brackets == text + strlen(first) + 1 && strlen(rest) <= 1 && !ends_with_colon(first))
            message->receiver = first;
    } else if (call->operands.count >= 2) {
        parse_receiver_and_selector(call, message);
    }
    if (message->selector && message->selector[0] && message->receiver[0])
        return true;
    return fail(call, "name an object or a class, and then a selector: `isa method self reload` "
                      "or `isa method -[Feed reload]`");
}
