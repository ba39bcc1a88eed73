// The words of a command line. LLDB has split it at ASCII spaces and taken plain quotes away. This
// finishes the job for typographic quotes and Unicode spaces, and for pasted text with an unmatched
// quote, apostrophe or backtick, after which LLDB makes one word of the rest of the line.
#pragma once

#include "runtime_model/runtime_model.h"

typedef struct command_word {
    const char *plain; // see plain_text
    // The word as it was typed, with the quotes around it, if any. It is not NUL-terminated.
    const char *typed;
    size_t typed_length;
    bool is_joined; // only Unicode spaces lie between it and the word before
} command_word;

typedef struct command_line {
    RM_ARRAY(command_word) words;
    bool has_address; // so it may hold a pasted line
} command_line;

// `words` are LLDB's: they end with a null, or are null.
command_line split_words(rm_arena *arena, char **words);

// `text` without the pair of quotes around it, or `text` itself.
const char *without_quotes(rm_arena *arena, const char *text);

// How a whole operand or flag value was typed, where that is not its plain form; else null. The
// name of a class, a variable or a module may really have such characters, so try this first.
const char *typed_spelling(rm_arena *arena, char **words, const char *plain);

// The words with a space between each two.
const char *join_words(rm_arena *arena, const char *const *words, size_t count);
