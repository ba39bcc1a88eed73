#include "plugin/naming/path.h"

#include "plugin/naming/number.h"
#include "plugin/prefix.h"

#include <ctype.h>

typedef struct parser {
    rm_arena *arena;
    const char *at;
    size_t tokens;
    variable_path *path;
} parser;

bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static bool is_negative_number(const char *text) {
    return text[0] == '-' && isdigit((unsigned char)text[1]);
}

static bool take(parser *p, const char *token) {
    p->at = skip_spaces(p->at);
    if (!starts_with(p->at, token) || p->tokens == MAX_PATH_TOKENS)
        return false;
    p->tokens++;
    p->at += strlen(token);
    return true;
}

// A name or a number; null when there is neither.
static const char *take_word(parser *p) {
    const char *start = skip_spaces(p->at);
    p->at = is_negative_number(start) ? start + 1 : start;
    while (is_word_character(*p->at))
        p->at++;
    return p->at > start ? rm_copy_string(p->arena, start, (size_t)(p->at - start)) : NULL;
}

// A cast changes no bits, so it is skipped. It is a type in brackets with an operand after it.
static bool skip_cast(parser *p) {
    const char *at = skip_spaces(p->at);
    if (*at++ != '(')
        return false;
    while (is_word_character(*at) || (*at && strchr(" *<>,:.?", *at)))
        at++;
    if (*at++ != ')')
        return false;
    at = skip_spaces(at);
    if (*at != '(' && *at != '*' && !is_word_character(*at) && !is_negative_number(at))
        return false;
    p->at = at;
    return true;
}

static bool take_key(parser *p, path_step *step) {
    step->is_quoted = take(p, "\"");
    if (step->is_quoted) {
        size_t length = strcspn(p->at, "\"\\");
        step->key.text = rm_copy_string(p->arena, p->at, length);
        p->at += length;
        return take(p, "\"");
    }
    const char *start = skip_spaces(p->at), *end = start;
    // A minus after a word is an operator.
    while ((end == start || *skip_spaces(end) != '-') && take_word(p))
        end = p->at;
    size_t length = (size_t)(end - start);
    step->key.text = rm_copy_string(p->arena, start, length);
    step->key.is_number = length > 0 && !parse_number(start, length, &step->key.number);
    return length > 0;
}

static bool take_suffixes(parser *p) {
    for (;;) {
        path_step step = {0};
        if (take(p, "!") || take(p, "?"))
            continue;
        if (take(p, "->") || take(p, ".")) {
            step.kind = STEP_MEMBER;
            step.member = take_word(p);
            if (!step.member)
                return false;
        } else if (take(p, "[")) {
            step.kind = STEP_SUBSCRIPT;
            if (!take_key(p, &step) || !take(p, "]"))
                return false;
        } else {
            return true;
        }
        RM_PUSH(p->arena, p->path->steps, step);
    }
}

static bool take_path(parser *p) {
    while (skip_cast(p))
        ;
    if (take(p, "*")) {
        if (!take_path(p))
            return false;
        RM_PUSH(p->arena, p->path->steps, (path_step){.kind = STEP_POINTEE});
        return true;
    }
    if (take(p, "("))
        return take_path(p) && take(p, ")") && take_suffixes(p);
    p->path->root = take_word(p);
    return p->path->root && take_suffixes(p);
}

bool parse_path(rm_arena *arena, const char *text, variable_path *path) {
    *path = (variable_path){0};
    parser p = {.arena = arena, .at = text, .path = path};
    return take_path(&p) && !*skip_spaces(p.at);
}
