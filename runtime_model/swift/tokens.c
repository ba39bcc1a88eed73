#include "runtime_model/swift/tokens.h"

#include <ctype.h>

static char peek(const rm_swift_tokens *t) {
    return *t->rest;
}

static char take(rm_swift_tokens *t) {
    return *t->rest ? *t->rest++ : '\0';
}

static bool is_one_of(char letter, const char *letters) {
    return letter && strchr(letters, letter);
}

static void skip_digits(rm_swift_tokens *t) {
    t->rest += strspn(t->rest, "0123456789");
}

static void skip_past(rm_swift_tokens *t, char last) {
    while (peek(t) && take(t) != last)
        continue;
}

// "_" is 0, and "0_" is 1.
static uint64_t take_index(rm_swift_tokens *t) {
    size_t digits = strspn(t->rest, "0123456789");
    if (t->rest[digits] != '_')
        return 0;
    uint64_t index = 0;
    for (size_t i = 0; i < digits; i++)
        index = 10 * index + (uint64_t)(take(t) - '0');
    take(t);
    return digits ? index + 1 : 0;
}

static void skip_generic_parameter(rm_swift_tokens *t) {
    if (is_one_of(peek(t), "zs")) {
        take(t);
        return;
    }
    if (peek(t) == 'd') {
        take(t);
        take_index(t);
    }
    take_index(t);
}

// Small letters and counts, up to a capital or a "_".
static void skip_substitutions(rm_swift_tokens *t) {
    while (islower((uint8_t)peek(t)) || isdigit((uint8_t)peek(t)))
        take(t);
    take(t);
}

static void skip_requirement(rm_swift_tokens *t) {
    char kind = is_one_of(peek(t), "bBcChiIjJlLmMpPQsStTv") ? take(t) : '\0';
    if (is_one_of(kind, "iIjJ"))
        take_index(t);
    // These constrain a type that was mangled before.
    if (!is_one_of(kind, "BILQS"))
        skip_generic_parameter(t);
}

// Takes what follows the operator's first two letters.
static void finish_pair(rm_swift_tokens *t, rm_swift_token *token) {
    static const char *const with_index[] = {"Bf", "Bi", "Bv", "fA", "fU", "fu", "Qo", "QR"};
    static const char *const with_letter[] = {"Sc", "XM", "Xm", "Yj"};
    const char pair[] = {token->first, token->second, '\0'};
    for (size_t i = 0; i < RM_COUNT_OF(with_index); i++)
        if (strcmp(pair, with_index[i]) == 0)
            token->index = take_index(t);
    for (size_t i = 0; i < RM_COUNT_OF(with_letter); i++)
        if (strcmp(pair, with_letter[i]) == 0)
            take(t);
    if (token->first == 'Q' && is_one_of(token->second, "yY"))
        skip_generic_parameter(t);
}

static rm_swift_token take_identifier(rm_swift_tokens *t) {
    size_t taken = 0;
    const char *name = rm_take_swift_identifier(t->arena, &t->words, t->rest, &taken);
    t->rest += name ? taken : strlen(t->rest);
    return (rm_swift_token){.identifier = name ? name : ""};
}

rm_swift_token rm_next_swift_token(rm_swift_tokens *t) {
    if (isdigit((uint8_t)peek(t)))
        return take_identifier(t);
    // The linker numbers symbols of one name, as in "TA.12".
    if (peek(t) == '.')
        return (rm_swift_token){0};
    rm_swift_token token = {.first = take(t)};
    if (token.first == 'S')
        skip_digits(t); // how often the type is repeated
    if (is_one_of(token.first, "BfHiMoQSTvWwXY")) {
        token.second = take(t);
        finish_pair(t, &token);
    } else if (token.first == 'L' && isalpha((uint8_t)peek(t))) {
        token.second = take(t);
    } else if (token.first == 'L') {
        token.index = take_index(t);
    } else if (token.first == 'A') {
        skip_substitutions(t);
    } else if (token.first == 'q') {
        skip_generic_parameter(t);
    } else if (token.first == 'R') {
        skip_requirement(t);
    } else if (token.first == 'r') {
        skip_past(t, 'l');
        token.first = 'l'; // both end a generic signature
    } else if (token.first == 'I') {
        skip_past(t, '_');
    }
    return token;
}
