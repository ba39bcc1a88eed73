// A mangling is postfix: names and types are pushed, and each operator pops what it needs.
#include "runtime_model/types/swift_mangling.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift_context.h"
#include "runtime_model/types/swift_layouts.h"

#include <ctype.h>

enum {
    BYTES_PER_STEP = 128,
    MAX_WORDS = 26,
    // These bytes begin a reference, and a 32-bit offset follows them.
    DIRECT_REFERENCE = 1,
    INDIRECT_REFERENCE = 2,
    LAST_REFERENCE = 0x17,
};

typedef enum node_kind { NAME, TYPE, PROTOCOL, EMPTY_LIST, FIRST_ELEMENT, EFFECT } node_kind;

typedef struct node {
    node_kind kind;
    rm_swift_type type; // the name alone for a node that is not a type
    bool is_tuple, needs_brackets;
} node;

typedef struct demangler {
    rm_request *request;
    size_t *steps_left;
    uint64_t address;
    uint8_t bytes[RM_MAX_SWIFT_MANGLING + 1];
    size_t at, length;
    node stack[RM_MAX_SWIFT_NODES], substitutions[RM_MAX_SWIFT_NODES];
    size_t depth, substitution_count;
    rm_text words[MAX_WORDS];
    size_t word_count;
} demangler;

#define FORMAT(d, ...) rm_format((d)->request->arena, __VA_ARGS__)

static node named(node_kind kind, const char *name, rm_swift_shape shape) {
    return (node){.kind = kind, .type = {.name = name, .shape = shape}};
}

static bool push(demangler *d, node pushed) {
    size_t length = pushed.type.name ? strlen(pushed.type.name) : SIZE_MAX;
    if (d->depth == RM_MAX_SWIFT_NODES || length > RM_MAX_SWIFT_TYPE_NAME ||
        *d->steps_left <= length / BYTES_PER_STEP)
        return false;
    *d->steps_left -= 1 + length / BYTES_PER_STEP;
    d->stack[d->depth++] = pushed;
    return true;
}

// Later parts of the mangling may refer back to these.
static bool push_substitutable(demangler *d, node pushed) {
    if (d->substitution_count == RM_MAX_SWIFT_NODES)
        return false;
    d->substitutions[d->substitution_count++] = pushed;
    return push(d, pushed);
}

static bool pop(demangler *d, node_kind kind, node *popped) {
    if (d->depth == 0 || d->stack[d->depth - 1].kind != kind)
        return false;
    d->depth--;
    if (popped)
        *popped = d->stack[d->depth];
    return true;
}

static uint8_t take(demangler *d) {
    return d->at < d->length ? d->bytes[d->at++] : 0;
}

static size_t take_number(demangler *d) {
    size_t number = 0;
    while (isdigit(d->bytes[d->at]) && number <= RM_MAX_SWIFT_MANGLING)
        number = 10 * number + (size_t)(take(d) - '0');
    return number;
}

// Words begin at anything but a digit or "_", and end before "_" or a capital after a small letter.
static void remember_words(demangler *d, const char *text, size_t length) {
    const char *start = NULL;
    for (const char *at = text; at <= text + length; at++) {
        unsigned char c = at < text + length ? (unsigned char)*at : '_';
        if (start && (c == '_' || (isupper(c) && !isupper((unsigned char)at[-1])))) {
            if (at - start >= 2 && d->word_count < MAX_WORDS)
                d->words[d->word_count++] = (rm_text){start, (size_t)(at - start), false};
            start = NULL;
        }
        if (!start && c != '_' && !isdigit(c))
            start = at;
    }
}

// "4User", or after a "0" a mix of such parts and of letters that stand for earlier words.
static bool take_identifier(demangler *d) {
    bool has_words = d->bytes[d->at] == '0';
    const char *name = "";
    d->at += has_words;
    do {
        while (has_words && isalpha(d->bytes[d->at])) {
            has_words = islower(d->bytes[d->at]);
            size_t index = (size_t)(tolower(take(d)) - 'a');
            if (index >= d->word_count || strlen(name) > RM_MAX_SWIFT_TYPE_NAME)
                return false;
            name = FORMAT(d, "%s%.*s", name, (int)d->words[index].length, d->words[index].bytes);
        }
        if (d->bytes[d->at] == '0') {
            d->at++;
            break;
        }
        size_t length = take_number(d);
        if (length == 0 || length > d->length - d->at)
            return false;
        const char *part = (const char *)d->bytes + d->at;
        remember_words(d, part, length);
        name = FORMAT(d, "%s%.*s", name, (int)length, part);
        d->at += length;
    } while (has_words);
    return *name && push_substitutable(d, named(NAME, name, RM_SWIFT_VALUE));
}

static bool take_reference(demangler *d, uint8_t form) {
    // An identifier can run into a reference, so that one of its bytes seems to begin another.
    if (d->length - d->at < 4)
        return false;
    uint64_t target = rm_relative(d->address + d->at, d->bytes + d->at);
    d->at += 4;
    if (form == INDIRECT_REFERENCE && !rm_read_word(d->request, target, "a Swift type", &target))
        return false;
    unsigned kind = 0;
    const char *name =
        rm_read_swift_context(d->request, rm_strip_code(d->request, target), d->steps_left, &kind);
    return (kind == RM_SWIFT_PROTOCOL || (kind >= RM_SWIFT_CLASS && kind <= RM_SWIFT_ENUM)) &&
           push_substitutable(d, named(kind == RM_SWIFT_PROTOCOL ? PROTOCOL : TYPE, name,
                                       kind == RM_SWIFT_CLASS ? RM_SWIFT_OBJECT : RM_SWIFT_VALUE));
}

static const char *pop_qualified_name(demangler *d) {
    node name, parent;
    return pop(d, NAME, &name) && (pop(d, NAME, &parent) || pop(d, TYPE, &parent))
               ? rm_qualify_swift_name(d->request->arena, parent.type.name, name.type.name)
               : NULL;
}

static const char *with_suffix(demangler *d, const node *base, const char *suffix) {
    return FORMAT(d, base->needs_brackets ? "(%s)%s" : "%s%s", base->type.name, suffix);
}

static bool make_optional(demangler *d) {
    node wrapped;
    if (!pop(d, TYPE, &wrapped))
        return false;
    node optional = named(TYPE, with_suffix(d, &wrapped, "?"), wrapped.type.shape);
    optional.type.optionals = wrapped.type.optionals + 1;
    return push_substitutable(d, optional);
}

static bool take_standard_type(demangler *d) {
    static const char *const names[128] = {
        ['a'] = "Array",
        ['b'] = "Bool",
        ['D'] = "Dictionary",
        ['d'] = "Double",
        ['f'] = "Float",
        ['h'] = "Set",
        ['i'] = "Int",
        ['J'] = "Character",
        ['N'] = "ClosedRange",
        ['n'] = "Range",
        ['O'] = "ObjectIdentifier",
        ['P'] = "UnsafePointer",
        ['p'] = "UnsafeMutablePointer",
        ['S'] = "String",
        ['s'] = "Substring",
        ['u'] = "UInt",
        ['V'] = "UnsafeRawPointer",
        ['v'] = "UnsafeMutableRawPointer",
    };
    size_t repeats = take_number(d);
    uint8_t letter = take(d);
    if (letter == 'g')
        return make_optional(d);
    if (letter == 'o')
        return push(d, named(NAME, "__C", RM_SWIFT_VALUE));
    if (letter == 'c')
        return take(d) == 'T' && push(d, named(TYPE, "Task", RM_SWIFT_VALUE));
    bool is_collection = letter == 'a' || letter == 'D' || letter == 'h';
    node standard = named(TYPE, letter < RM_COUNT_OF(names) ? names[letter] : NULL,
                          is_collection ? RM_SWIFT_COLLECTION : RM_SWIFT_VALUE);
    for (; repeats > 1; repeats--)
        if (!push(d, standard))
            return false;
    return push(d, standard);
}

// Small letters, then one capital, each perhaps with a number of repeats before it.
static bool take_substitutions(demangler *d) {
    for (;;) {
        size_t repeats = take_number(d);
        uint8_t letter = take(d);
        size_t index = (size_t)(tolower(letter) - 'a');
        if (!isalpha(letter) || index >= d->substitution_count)
            return false;
        for (size_t i = 0; i == 0 || i < repeats; i++)
            if (!push(d, d->substitutions[index]))
                return false;
        if (isupper(letter))
            return true;
    }
}

static const char *prepend(demangler *d, const char *item, const char *separator,
                           const char *list) {
    if (list && strlen(list) > RM_MAX_SWIFT_TYPE_NAME) // too long already for `push` to take
        return list;
    return list ? FORMAT(d, "%s%s%s", item, separator, list) : item;
}

static bool bind_arguments(demangler *d) {
    const char *list = NULL;
    size_t count = 0;
    node argument = {0}, last = {0}, base;
    for (; pop(d, TYPE, &argument); count++) {
        last = count == 0 ? argument : last;
        list = prepend(d, argument.type.name, ", ", list);
    }
    if (!list || !pop(d, EMPTY_LIST, NULL) || !pop(d, TYPE, &base))
        return false;
    const char *name = base.type.name;
    name = strcmp(name, "Array") == 0 ? FORMAT(d, "[%s]", list)
           : strcmp(name, "Dictionary") == 0 && count == 2
               ? FORMAT(d, "[%s: %s]", argument.type.name, last.type.name)
               : FORMAT(d, "%s<%s>", name, list);
    return push_substitutable(d, named(TYPE, name, base.type.shape));
}

static bool make_existential(demangler *d, bool is_class_bound) {
    const char *list = is_class_bound ? "AnyObject" : NULL;
    for (bool is_first = pop(d, EMPTY_LIST, NULL); !is_first;) {
        is_first = pop(d, FIRST_ELEMENT, NULL);
        node protocol;
        const char *name = pop(d, PROTOCOL, &protocol) ? protocol.type.name : pop_qualified_name(d);
        if (!name)
            return false;
        list = prepend(d, name, " & ", list);
    }
    bool is_boxed = list && strcmp(list, "Error") == 0;
    node made = named(TYPE, list ? list : "Any", is_boxed ? RM_SWIFT_VALUE : RM_SWIFT_EXISTENTIAL);
    made.needs_brackets = list && strchr(list, '&');
    return push(d, made);
}

static bool make_tuple(demangler *d) {
    const char *list = NULL;
    for (bool is_first = pop(d, EMPTY_LIST, NULL); !is_first;) {
        is_first = pop(d, FIRST_ELEMENT, NULL);
        node label, element;
        bool has_label = pop(d, NAME, &label);
        if (!pop(d, TYPE, &element))
            return false;
        list = prepend(d,
                       has_label ? FORMAT(d, "%s: %s", label.type.name, element.type.name)
                                 : element.type.name,
                       ", ", list);
    }
    node tuple = named(TYPE, FORMAT(d, "(%s)", list ? list : ""), RM_SWIFT_VALUE);
    tuple.is_tuple = true;
    return push(d, tuple);
}

static bool make_function(demangler *d, const char *convention, rm_swift_shape shape) {
    const char *effects = "";
    node effect, result = named(TYPE, "Void", RM_SWIFT_VALUE);
    node parameters = named(TYPE, "", RM_SWIFT_VALUE);
    while (pop(d, EFFECT, &effect))
        effects = FORMAT(d, "%s%s", effect.type.name, effects);
    if ((!pop(d, EMPTY_LIST, NULL) && !pop(d, TYPE, &parameters)) ||
        (!pop(d, EMPTY_LIST, NULL) && !pop(d, TYPE, &result)))
        return false;
    node function = named(TYPE,
                          FORMAT(d, parameters.is_tuple ? "%s%s%s -> %s" : "%s(%s)%s -> %s",
                                 convention, parameters.type.name, effects, result.type.name),
                          shape);
    function.needs_brackets = true;
    return push(d, function);
}

static bool make_metatype(demangler *d) {
    node instance;
    return pop(d, TYPE, &instance) &&
           push(d, named(TYPE, with_suffix(d, &instance, ".Type"), RM_SWIFT_VALUE));
}

static bool take_special_type(demangler *d) {
    switch (take(d)) {
    case 'B':
        return make_function(d, "@convention(block) ", RM_SWIFT_BLOCK);
    case 'C':
        return make_function(d, "@convention(c) ", RM_SWIFT_VALUE);
    case 'l':
        return make_existential(d, true);
    case 'p':
        return make_metatype(d);
    default:
        return false;
    }
}

static bool take_operator(demangler *d) {
    if (isdigit(d->bytes[d->at]))
        return take_identifier(d);
    uint8_t code = take(d);
    switch (code) {
    case DIRECT_REFERENCE:
    case INDIRECT_REFERENCE:
        return take_reference(d, code);
    case 'A':
        return take_substitutions(d);
    case 'C':
        return push_substitutable(d, named(TYPE, pop_qualified_name(d), RM_SWIFT_OBJECT));
    case 'O':
    case 'V':
    case 'a':
        return push_substitutable(d, named(TYPE, pop_qualified_name(d), RM_SWIFT_VALUE));
    case 'G':
        return bind_arguments(d);
    case 'K':
        return push(d, named(EFFECT, " throws", RM_SWIFT_VALUE));
    case 'S':
        return take_standard_type(d);
    case 'X':
        return take_special_type(d);
    case 'Y': // async, or @Sendable, which is left out
        code = take(d);
        return (code == 'a' || code == 'b') &&
               push(d, named(EFFECT, code == 'a' ? " async" : "", RM_SWIFT_VALUE));
    case '_':
        return push(d, named(FIRST_ELEMENT, "", RM_SWIFT_VALUE));
    case 'c':
        return make_function(d, "", RM_SWIFT_CLOSURE);
    case 'm':
        return make_metatype(d);
    case 'p':
        return make_existential(d, false);
    case 's':
        return push(d, named(NAME, "Swift", RM_SWIFT_VALUE));
    case 't':
        return make_tuple(d);
    case 'y':
        return push(d, named(EMPTY_LIST, "", RM_SWIFT_VALUE));
    default:
        return false;
    }
}

// Finds the end, past references that may hold zero bytes, and takes the ownership off it.
static bool measure(demangler *d, size_t available, rm_strength *ownership) {
    size_t plain = 0; // characters since the last reference
    while (d->length < available && d->bytes[d->length]) {
        uint8_t byte = d->bytes[d->length];
        d->length += byte <= LAST_REFERENCE ? 5 : byte < ' ' ? 9 : 1;
        plain = byte < ' ' ? 0 : plain + 1;
    }
    if (d->length >= available)
        return false;
    if (plain >= 2 && d->bytes[d->length - 2] == 'X') {
        uint8_t letter = d->bytes[d->length - 1];
        *ownership = letter == 'w'   ? RM_WEAK
                     : letter == 'o' ? RM_UNOWNED
                     : letter == 'u' ? RM_UNRETAINED
                                     : RM_STRENGTH_UNKNOWN;
    }
    d->length -= *ownership ? 2 : 0;
    d->bytes[d->length] = '\0';
    return true;
}

rm_swift_type rm_read_swift_type(rm_request *request, uint64_t address, size_t *steps_left) {
    demangler *d = rm_alloc(request->arena, 1, sizeof *d);
    d->request = request;
    d->steps_left = steps_left;
    d->address = address;
    rm_strength ownership = RM_STRENGTH_UNKNOWN;
    bool is_understood =
        measure(d, rm_read_some(request, address, RM_MAX_SWIFT_MANGLING, d->bytes), &ownership);
    while (is_understood && d->at < d->length)
        is_understood = take_operator(d);
    node whole = {0};
    if (is_understood && d->depth == 1)
        pop(d, TYPE, &whole);
    whole.type.ownership = ownership;
    rm_release(request->arena, d);
    return whole.type;
}
