#include "runtime_model/cxx/names.h"

#include <ctype.h>
#include <string.h>

bool rm_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char *copy_trimmed(rm_arena *arena, const char *start, const char *end) {
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    return rm_copy_string(arena, start, (size_t)(end - start));
}

// The "," or ">" that ends the argument at `at`; or the end of the text.
static const char *end_of_argument(const char *at) {
    for (size_t open = 0; *at; at++) {
        if (open == 0 && (*at == ',' || *at == '>'))
            break;
        if (*at == '<' || *at == '(')
            open++;
        else if (open > 0 && (*at == '>' || *at == ')'))
            open--;
    }
    return at;
}

bool rm_split_cxx_template(rm_arena *arena, const char *name, rm_cxx_template *parts) {
    const char *at = strchr(name, '<');
    if (!at)
        return false;
    *parts = (rm_cxx_template){.name = copy_trimmed(arena, name, at)};
    while (*at != '>') {
        if (!*at || parts->count == RM_CXX_ARGUMENTS_KEPT)
            return false;
        const char *end = end_of_argument(at + 1);
        parts->arguments[parts->count++] = copy_trimmed(arena, at + 1, end);
        at = end;
    }
    return at[1] == '\0';
}

const char *rm_without_inline_namespaces(rm_arena *arena, const char *name) {
    char *plain = rm_alloc(arena, strlen(name) + 1, 1);
    for (size_t length = 0; *name;) {
        if (rm_starts_with(name, "::__1::"))
            name += strlen("::__1");
        else if (rm_starts_with(name, "::__cxx11::"))
            name += strlen("::__cxx11");
        else
            plain[length++] = *name++;
    }
    return plain;
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

const char *rm_without_qualifier(rm_arena *arena, const char *name, const char *word) {
    size_t length = strlen(word);
    size_t open = 0;
    // What follows a ")" is the parameters of a block or a function.
    for (const char *at = name; *at && (open > 0 || *at != ')'); at++) {
        open += *at == '<';
        open -= *at == '>' && open > 0;
        bool starts_word = open == 0 && (at == name || !is_in_word(at[-1]));
        if (starts_word && rm_starts_with(at, word) && !is_in_word(at[length])) {
            const char *rest = rm_format(arena, "%.*s%s", (int)(at - name), name, at + length);
            return copy_trimmed(arena, rest, rest + strlen(rest));
        }
    }
    return NULL;
}
