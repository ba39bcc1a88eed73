// A symbol is postfix: a context, a name, a type, and then a letter that says what was named. A
// closure has that whole function as its context, and a forwarder or a specialization comes last.
#include "runtime_model/swift/symbols.h"

#include "runtime_model/swift/tokens.h"
#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/context.h"

enum { DEEPEST_CLOSURE = 16 };

typedef struct parser {
    rm_swift_tokens tokens;
    rm_swift_token token, next;
    const char *context; // "App.Feed"
    const char *member;  // the identifier after the context, which may be only a label; or null
} parser;

static void advance(parser *p) {
    p->token = p->next;
    p->next = rm_next_swift_token(&p->tokens);
}

static bool is(rm_swift_token token, char first, const char *seconds) {
    return token.first == first && token.second && strchr(seconds, token.second);
}

static bool is_one_of(rm_swift_token token, const char *firsts) {
    return token.first && strchr(firsts, token.first);
}

// Thunks, witnesses and metadata are all marked after the thing that they are for.
static bool is_past_entity(rm_swift_token token) {
    return !token.identifier && (!token.first || is_one_of(token, "HMTWwN"));
}

static const char *join(const parser *p, const char *outer, const char *inner) {
    return rm_qualify_swift_name(p->tokens.arena, outer, inner);
}

static const char *take_module(parser *p) {
    rm_swift_token token = p->token;
    advance(p);
    if (token.first == 's')
        return "Swift";
    if (is(token, 'S', "oC"))
        return "__C";
    if (token.first == 'S')
        return rm_standard_swift_type(token.second);
    return token.identifier && *token.identifier ? token.identifier : NULL;
}

// After a type, an extension is a module, perhaps a generic signature, and "E".
static void skip_extension(parser *p) {
    if (!p->token.identifier && !is_one_of(p->token, "As"))
        return;
    parser ahead = *p;
    if (ahead.next.first != 'E')
        while (!is_past_entity(ahead.token) && !is_one_of(ahead.token, "lFfiv"))
            advance(&ahead);
    if (ahead.next.first != 'E')
        return;
    advance(&ahead);
    advance(&ahead);
    *p = ahead;
}

// Leaves the token after the member's name.
static bool take_context(parser *p) {
    bool is_type = p->token.first == 'S' && !is(p->token, 'S', "oC");
    p->context = take_module(p);
    for (unsigned depth = 0; p->context && depth < RM_MAX_SWIFT_NESTING; depth++) {
        if (is_type)
            skip_extension(p);
        p->member = p->token.identifier;
        if (!p->member)
            return true;
        advance(p);
        // A private name has its file's hash.
        if (p->token.identifier && is(p->next, 'L', "L")) {
            advance(p);
            advance(p);
        }
        if (!*p->member || p->token.first == 'o')
            return false;
        if (!is_one_of(p->token, "CVOPa"))
            return true;
        advance(p);
        p->context = join(p, p->context, p->member);
        is_type = true;
    }
    return false;
}

static const char *name_accessor(const parser *p, const char *storage) {
    static const char letters[] = "gsMrwW";
    static const char *const names[] = {"getter", "setter", "modify", "read", "willSet", "didSet"};
    // The variable itself is the context of its initial value.
    if (p->token.second == 'p' && is(p->next, 'f', "i"))
        return join(p, p->context, storage);
    const char *letter = p->token.second ? strchr(letters, p->token.second) : NULL;
    return letter ? join(p, join(p, p->context, storage), names[letter - letters]) : NULL;
}

// Passes the outermost function's type, and stops on the operator that ends that function.
static const char *take_function(parser *p) {
    while (!is_past_entity(p->token) && !is_one_of(p->token, "Ffiv"))
        advance(p);
    if (p->token.first == 'F' && p->member)
        return join(p, p->context, p->member);
    if (p->token.first == 'v' && p->member)
        return name_accessor(p, p->member);
    if (p->token.first == 'i')
        return name_accessor(p, "subscript");
    if (is(p->token, 'f', "cC"))
        return join(p, p->context, "init");
    if (is(p->token, 'f', "dD"))
        return join(p, p->context, "deinit");
    // A closure in a script's own code has the module as its context.
    return is(p->token, 'f', "Uu") ? p->context : NULL;
}

static const char *take_closures(parser *p, const char *name, rm_swift_function *function) {
    if (!is(p->token, 'f', "Uu"))
        advance(p);
    for (unsigned depth = 0; !is_past_entity(p->token); advance(p)) {
        // A local function, or a type that is declared in one.
        if ((p->token.first == 'L' && !p->token.second) || is(p->token, 'f', "AP"))
            return NULL;
        if (!is(p->token, 'f', "Uu"))
            continue;
        if (++depth > DEEPEST_CLOSURE)
            return NULL;
        function->is_implicit = p->token.second == 'u';
        name = rm_format(p->tokens.arena, "%sclosure #%" PRIu64 " in %s",
                         function->is_implicit ? "implicit " : "", p->token.index + 1, name);
    }
    return name;
}

static bool has_suffix(const char *symbol, const char *suffix) {
    size_t length = strcspn(symbol, ".");
    return length >= strlen(suffix) &&
           strncmp(symbol + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static bool is_swift_symbol(const char *symbol) {
    return symbol && strncmp(symbol, "$s", 2) == 0;
}

rm_swift_function rm_parse_swift_symbol(rm_arena *arena, const char *symbol) {
    rm_swift_function function = {0};
    if (!is_swift_symbol(symbol) || strlen(symbol) > RM_MAX_SWIFT_SYMBOL)
        return function;
    parser p = {.tokens = {.arena = arena, .rest = symbol + 2}};
    advance(&p);
    advance(&p);
    const char *name = take_context(&p) ? take_function(&p) : NULL;
    if (name)
        name = take_closures(&p, name, &function);
    while (!is_past_entity(p.token))
        advance(&p);

    function.is_thunk = is(p.token, 'T', "Rr");
    if (function.is_thunk && is_swift_symbol(p.next.identifier))
        function.built_in = p.next.identifier;
    // A forwarder, an async function's parts, a specialization or an entry for Objective-C.
    bool is_same_function = !p.token.first || is(p.token, 'T', "AaBfGgimoQuY");
    if (!name || !is_same_function)
        return function;
    // The optimizer has made one function of several, and kept the name of the first.
    function.name = has_suffix(symbol, "Tm") ? rm_format(arena, "merged %s", name) : name;
    return function;
}

const char *rm_name_swift_code(rm_request *request, uint64_t address) {
    rm_place place;
    if (!rm_locate(request, address, &place))
        return NULL;
    return rm_name_swift_symbol(request->arena, rm_mangled_symbol(&place));
}
