#include "runtime_model/swift/tokens.h"

#include "runtime_model/types/swift/demangler/demangler.h"

#include <ctype.h>

static bool is_one_of(uint8_t letter, const char *letters) {
    return letter && strchr(letters, letter);
}

static void skip_past(rm_demangler *d, uint8_t last) {
    while (rm_peek_letter(d) && rm_take_letter(d) != last)
        continue;
}

// Takes nothing where there is no index.
static uint32_t take_index(rm_demangler *d) {
    size_t start = d->at;
    uint32_t index;
    if (rm_take_index(d, &index))
        return index;
    d->at = start;
    return 0;
}

static void skip_generic_parameter(rm_demangler *d) {
    if (rm_take_any(d, "zs"))
        return;
    if (rm_take_if(d, 'd'))
        take_index(d);
    take_index(d);
}

// Small letters and counts, up to a capital or a "_".
static void skip_substitutions(rm_demangler *d) {
    while (islower(rm_peek_letter(d)) || isdigit(rm_peek_letter(d)))
        rm_take_letter(d);
    rm_take_letter(d);
}

static void skip_requirement(rm_demangler *d) {
    uint8_t kind = rm_peek_letter(d);
    rm_take_any(d, "bBcChiIjJlLmMpPQsStTv");
    if (is_one_of(kind, "iIjJ"))
        take_index(d);
    // These constrain a type that was mangled before.
    if (!is_one_of(kind, "BILQS"))
        skip_generic_parameter(d);
}

// Takes what follows an operator's first two letters.
static void finish_pair(rm_demangler *d, rm_swift_token *token) {
    const char pair[] = {' ', token->first, token->second, ' ', '\0'};
    if (strstr(" Bf Bi Bv fA fU fu Qo QR ", pair))
        token->index = take_index(d);
    else if (strstr(" Sc XM Xm Yj ", pair))
        token->third = (char)rm_take_letter(d);
    else if (strstr(" Qy QY ", pair))
        skip_generic_parameter(d);
}

static rm_swift_token take_operator(rm_demangler *d) {
    uint8_t letter = rm_take_letter(d);
    rm_swift_token token = {.first = (char)letter};
    if (letter == 'S')
        rm_take_number(d); // how often the type is repeated
    if (is_one_of(letter, "BfHiMoQSTvWwXY") || (letter == 'L' && isalpha(rm_peek_letter(d)))) {
        token.second = (char)rm_take_letter(d);
        finish_pair(d, &token);
    } else if (letter == 'L') {
        take_index(d);
    } else if (letter == 'A') {
        skip_substitutions(d);
    } else if (letter == 'q') {
        skip_generic_parameter(d);
    } else if (letter == 'R') {
        skip_requirement(d);
    } else if (letter == 'r') {
        skip_past(d, 'l');
        token.first = 'l'; // either ends a generic signature
    } else if (letter == 'I') {
        skip_past(d, '_');
    }
    return token;
}

const rm_swift_token *rm_split_swift_symbol(rm_request *request, const char *mangling) {
    // The compiler numbers symbols of one name, as in "TA.12".
    rm_demangler d = {.request = request, .length = strcspn(mangling, ".")};
    if (d.length > RM_MAX_SWIFT_MANGLING)
        return NULL;
    memcpy(d.bytes, mangling, d.length);
    rm_swift_token *tokens = rm_alloc(request->arena, d.length + 2, sizeof *tokens);
    for (rm_swift_token *token = tokens; rm_peek_letter(&d); token++) {
        if (!isdigit(rm_peek_letter(&d)))
            *token = take_operator(&d);
        else if (rm_take_identifier(&d))
            token->identifier = rm_pop_identifier(&d);
        else
            return NULL;
        // What follows such a suffix says nothing of the name. After a thunk's, a symbol may come.
        if (token->first == 'T' && !is_one_of((uint8_t)token->second, "Rr"))
            break;
    }
    return tokens;
}
