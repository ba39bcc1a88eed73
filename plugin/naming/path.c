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
            step.kind = STEP_ELEMENT;
            const char *index = take_word(p);
            if (!index || parse_number(index, strlen(index), &step.index) || !take(p, "]"))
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
