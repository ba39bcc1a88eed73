// A symbol is postfix: a context, a name, a type, and then a letter that says what was named. A
// closure has that whole function as its context, and a forwarder or a specialization comes last.
#include "runtime_model/swift/symbols.h"

#include "runtime_model/swift/tokens.h"
#include "runtime_model/target/images.h"
#include "runtime_model/types/swift/demangler/standard_types.h"

#include <string.h>

// Of types, and of closures.
enum { DEEPEST_NESTING = 16 };

typedef struct parser {
    rm_arena *arena;
    const rm_swift_token *at;
    const char *context; // "App.Feed"; "" for a module that is not shown
    const char *member;  // the identifier after the context, which may be only a label; or null
} parser;

static bool is(const rm_swift_token *token, char first, const char *seconds) {
    return token->first == first && token->second && strchr(seconds, token->second);
}

static bool is_one_of(const rm_swift_token *token, const char *firsts) {
    return token->first && strchr(firsts, token->first);
}

// Thunks, witnesses and metadata are all marked after the thing that they are for.
static bool is_past_entity(const rm_swift_token *token) {
    return !token->identifier && (!token->first || is_one_of(token, "HMNTWw"));
}

// The first token from `token` on that is one of these, or is past the entity.
static const rm_swift_token *find(const rm_swift_token *token, const char *firsts) {
    while (!is_past_entity(token) && !is_one_of(token, firsts))
        token++;
    return token;
}

static const char *join(const parser *p, const char *outer, const char *inner) {
    return *outer ? rm_format(p->arena, "%s.%s", outer, inner) : inner;
}

// As in the names of types, the standard library and what is imported from C have no module.
static bool is_hidden_module(const rm_swift_token *token) {
    return token->first == 's' || is(token, 'S', "oC");
}

static const char *name_standard_type(const rm_swift_token *token) {
    bool is_concurrency = token->second == 'c';
    char letter = token->second;
    if (is_concurrency)
        letter = token->third;
    return rm_standard_type_for((uint8_t)letter, is_concurrency).name;
}

// The token after a name. A private name has its file's hash.
static const rm_swift_token *after_name(const rm_swift_token *name) {
    return name[1].identifier && is(name + 2, 'L', "L") ? name + 3 : name + 1;
}

static bool names_type(const rm_swift_token *name) {
    return (name->identifier || name->first == 'A') && is_one_of(after_name(name), "CVOPa");
}

// After a type, an extension is a module, perhaps a generic signature, and "E".
static void skip_extension(parser *p) {
    if ((!p->at->identifier && !is_one_of(p->at, "As")) || names_type(p->at))
        return;
    const rm_swift_token *last = p->at[1].first == 'E' ? p->at : find(p->at, "lFfiv");
    if (last[1].first == 'E')
        p->at = last + 2;
}

// Stops after the member's name.
static bool take_context(parser *p) {
    const rm_swift_token *first = p->at;
    bool is_type = first->first == 'S' && !is_hidden_module(first);
    if (is_type)
        p->context = name_standard_type(first);
    else
        p->context = is_hidden_module(first) ? "" : first->identifier;
    if (!p->context)
        return false;
    p->at++;
    for (unsigned depth = 0; depth < DEEPEST_NESTING; depth++) {
        if (is_type)
            skip_extension(p);
        bool is_nested = names_type(p->at);
        p->member = p->at->identifier;
        // A name that repeats an earlier one is a substitution, which is not followed.
        if (!p->member)
            return !is_nested;
        p->at = after_name(p->at);
        // An operator's name is in a code of its own.
        if (!is_nested)
            return p->at->first != 'o';
        p->at++;
        p->context = join(p, p->context, p->member);
        is_type = true;
    }
    return false;
}

static const char *name_accessor(const parser *p, const char *storage) {
    static const char letters[] = "gsMrwW";
    static const char *const names[] = {"getter", "setter", "modify", "read", "willSet", "didSet"};
    const char *name = join(p, p->context, storage);
    // The variable itself, which is also the context of its initial value.
    if (p->at->second == 'p')
        return name;
    const char *letter = p->at->second ? strchr(letters, p->at->second) : NULL;
    return letter ? join(p, name, names[letter - letters]) : NULL;
}

// Passes the outermost function's type, and stops on the operator that ends that function.
static const char *take_function(parser *p) {
    p->at = find(p->at, "Ffiv");
    if (p->at->first == 'F' && p->member)
        return join(p, p->context, p->member);
    if (p->at->first == 'v' && p->member)
        return name_accessor(p, p->member);
    if (p->at->first == 'i')
        return name_accessor(p, "subscript");
    if (is(p->at, 'f', "cC"))
        return join(p, p->context, "init");
    if (is(p->at, 'f', "dD"))
        return join(p, p->context, "deinit");
    // A closure in a script's own code has the module as its context.
    return is(p->at, 'f', "Uu") && *p->context ? p->context : NULL;
}

static const char *take_closures(parser *p, const char *name, rm_swift_function *function) {
    for (unsigned depth = 0; !is_past_entity(p->at); p->at++) {
        // A local function or type, a default argument, or what the compiler adds to a property.
        if ((p->at->first == 'L' && !p->at->second) || is(p->at, 'f', "APW"))
            return NULL;
        if (!is(p->at, 'f', "Uu"))
            continue;
        if (++depth > DEEPEST_NESTING)
            return NULL;
        function->is_implicit = p->at->second == 'u';
        name =
            rm_format(p->arena, "%sclosure #%" PRIu64 " in %s",
                      function->is_implicit ? "implicit " : "", p->at->index + UINT64_C(1), name);
    }
    return name;
}

size_t rm_length_without_suffix(const char *symbol, const char *suffix) {
    size_t length = strcspn(symbol, ".");
    if (length <= strlen(suffix))
        return 0;
    length -= strlen(suffix);
    return strncmp(symbol + length, suffix, strlen(suffix)) == 0 ? length : 0;
}

static bool is_swift_symbol(const char *symbol) {
    return symbol && strncmp(symbol, "$s", 2) == 0;
}

static rm_swift_function parse(rm_request *request, const char *symbol) {
    rm_swift_function function = {0};
    parser p = {.arena = request->arena, .at = rm_split_swift_symbol(request, symbol + 2)};
    if (!p.at)
        return function;
    const char *name = take_context(&p) ? take_function(&p) : NULL;
    if (name)
        name = take_closures(&p, name, &function);
    const rm_swift_token *suffix = find(p.at, "");
    function.is_thunk = is(suffix, 'T', "Rr");
    if (function.is_thunk && is_swift_symbol(suffix[1].identifier))
        function.built_in = suffix[1].identifier;
    // A forwarder, an async function's parts, a specialization or an entry for Objective-C.
    if (!name || (suffix->first && !is(suffix, 'T', "AaBfGgimoQuY")))
        return function;
    // The optimizer has made one function of several, and kept the name of the first.
    bool is_merged = rm_length_without_suffix(symbol, "Tm");
    function.name = is_merged ? rm_format(p.arena, "merged %s", name) : name;
    return function;
}

rm_swift_function rm_parse_swift_symbol(rm_request *request, const char *symbol) {
    if (!is_swift_symbol(symbol))
        return (rm_swift_function){0};
    const struct rm_allocation *mark = request->arena->newest;
    rm_swift_function function = parse(request, symbol);
    const char **text = function.is_thunk ? &function.built_in : &function.name;
    if (*text)
        *text = rm_release_since(request->arena, mark, *text);
    else
        rm_release_after(request->arena, mark);
    return function;
}

const char *rm_name_swift_code(rm_request *request, uint64_t address) {
    rm_place place;
    if (!rm_locate(request, address, &place))
        return NULL;
    return rm_name_swift_symbol(request, rm_mangled_symbol(&place));
}
