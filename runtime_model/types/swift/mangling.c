// A mangling is postfix: names and types are pushed, and each operator pops what it needs.
#include "runtime_model/types/swift/mangling.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift/context.h"
#include "runtime_model/types/swift/records.h"
#include "runtime_model/types/swift/type_name.h"

#include <ctype.h>

enum {
    // A node costs one step, and one more for each so many characters that it spells out to.
    CHARACTERS_PER_STEP = 128,
    // An identifier refers to earlier words by letter.
    MAX_WORDS = 26,

    // A control character begins a symbolic reference. Up to LAST_RELATIVE_REFERENCE a 32-bit
    // offset follows it, and above that a pointer.
    DIRECT_REFERENCE = 1,
    INDIRECT_REFERENCE = 2,
    LAST_RELATIVE_REFERENCE = 0x17,
    LAST_REFERENCE = 0x1f,
    OFFSET_SIZE = 4,
    POINTER_SIZE = 8,
};

typedef enum node_kind {
    TYPE,
    PROTOCOL,
    IDENTIFIER,
    EFFECT,
    EMPTY_LIST,    // also opens a list of generic arguments
    FIRST_ELEMENT, // follows the first element of a list
} node_kind;

typedef struct node {
    node_kind kind;
    rm_type *type;    // of a TYPE or a PROTOCOL
    const char *text; // of an IDENTIFIER or an EFFECT
    size_t length;    // once spelled
} node;

typedef struct demangler {
    rm_request *request;
    rm_arena *arena;
    size_t *steps_left;
    uint64_t address;
    uint8_t bytes[RM_MAX_SWIFT_MANGLING + 1];
    size_t at, length;
    node stack[RM_MAX_SWIFT_NODES], substitutions[RM_MAX_SWIFT_NODES];
    size_t depth, substitution_count;
    rm_text words[MAX_WORDS];
    size_t word_count;
} demangler;

// Building types.

static rm_type *new_type(demangler *d, rm_type_kind kind, rm_type *element) {
    rm_type *type = rm_alloc(d->arena, 1, sizeof *type);
    *type = (rm_type){.kind = kind, .element = element};
    return type;
}

// Null when `name` is.
static rm_type *new_nominal(demangler *d, rm_type_kind kind, const char *name) {
    if (!name)
        return NULL;
    rm_type *type = new_type(d, kind, NULL);
    type->name = name;
    return type;
}

// Lists come off the stack last element first.
static void prepend_member(demangler *d, rm_type *list, const char *label, rm_type *type) {
    RM_PUSH(d->arena, list->members, (rm_member){0});
    rm_member *members = list->members.items;
    memmove(members + 1, members, (list->members.count - 1) * sizeof *members);
    members[0] = (rm_member){.name = label, .type = type};
}

// The stack.

static node type_node(rm_type *type) {
    return (node){.kind = type->kind == RM_TYPE_SWIFT_PROTOCOL ? PROTOCOL : TYPE,
                  .type = type,
                  .length = rm_swift_type_name_length(type)};
}

static node text_node(node_kind kind, const char *text) {
    return (node){.kind = kind, .text = text, .length = strlen(text)};
}

static bool push(demangler *d, node pushed) {
    size_t steps = 1 + pushed.length / CHARACTERS_PER_STEP;
    if (d->depth == RM_MAX_SWIFT_NODES || pushed.length > RM_MAX_SWIFT_TYPE_NAME ||
        *d->steps_left < steps)
        return false;
    *d->steps_left -= steps;
    d->stack[d->depth++] = pushed;
    return true;
}

// A count of 0 means once.
static bool push_repeatedly(demangler *d, node pushed, size_t count) {
    for (size_t i = 0; i < rm_max(count, 1); i++)
        if (!push(d, pushed))
            return false;
    return true;
}

// Later parts of the mangling may refer back to these.
static bool push_substitutable(demangler *d, node pushed) {
    if (d->substitution_count == RM_MAX_SWIFT_NODES)
        return false;
    d->substitutions[d->substitution_count++] = pushed;
    return push(d, pushed);
}

// These two fail for null, which is what a part that could not be made gives.
static bool push_type(demangler *d, rm_type *type) {
    return type && push(d, type_node(type));
}

static bool push_substitutable_type(demangler *d, rm_type *type) {
    return type && push_substitutable(d, type_node(type));
}

// Pops the top node only if it is of this kind. The result is good until the next push.
static const node *pop(demangler *d, node_kind kind) {
    if (d->depth == 0 || d->stack[d->depth - 1].kind != kind)
        return NULL;
    d->depth--;
    return &d->stack[d->depth];
}

static rm_type *pop_type(demangler *d) {
    const node *popped = pop(d, TYPE);
    return popped ? popped->type : NULL;
}

static const char *pop_identifier(demangler *d) {
    const node *popped = pop(d, IDENTIFIER);
    return popped ? popped->text : NULL;
}

// A name, and below it the module or the type that it is declared in.
static rm_type *pop_nominal(demangler *d, rm_type_kind kind) {
    const char *name = pop_identifier(d);
    if (!name)
        return NULL;
    const char *parent = pop_identifier(d);
    if (!parent) {
        const rm_type *outer = pop_type(d);
        if (!outer)
            return NULL;
        parent = rm_swift_type_name(d->arena, outer);
    }
    return new_nominal(d, kind, rm_qualify_swift_name(d->arena, parent, name));
}

// Types that are made of what is on the stack. Each gives null when that is not what it needs.

static rm_type *pop_wrapped(demangler *d, rm_type_kind kind) {
    rm_type *element = pop_type(d);
    return element ? new_type(d, kind, element) : NULL;
}

static rm_type *pop_generic(demangler *d) {
    rm_type *generic = new_type(d, RM_TYPE_SWIFT_GENERIC, NULL);
    for (rm_type *argument = pop_type(d); argument; argument = pop_type(d))
        prepend_member(d, generic, NULL, argument);
    if (generic->members.count == 0 || !pop(d, EMPTY_LIST))
        return NULL;
    generic->element = pop_type(d);
    return generic->element ? generic : NULL;
}

static rm_type *pop_existential(demangler *d, bool is_class_bound) {
    rm_type *existential = new_type(d, RM_TYPE_SWIFT_EXISTENTIAL, NULL);
    if (is_class_bound)
        prepend_member(d, existential, NULL, new_nominal(d, RM_TYPE_SWIFT_PROTOCOL, "AnyObject"));
    bool is_complete = pop(d, EMPTY_LIST);
    while (!is_complete) {
        is_complete = pop(d, FIRST_ELEMENT);
        const node *referenced = pop(d, PROTOCOL);
        rm_type *protocol = referenced ? referenced->type : pop_nominal(d, RM_TYPE_SWIFT_PROTOCOL);
        if (!protocol)
            return NULL;
        prepend_member(d, existential, NULL, protocol);
    }
    return existential;
}

static rm_type *pop_tuple(demangler *d) {
    rm_type *tuple = new_type(d, RM_TYPE_SWIFT_TUPLE, NULL);
    bool is_complete = pop(d, EMPTY_LIST);
    while (!is_complete) {
        is_complete = pop(d, FIRST_ELEMENT);
        const char *label = pop_identifier(d);
        rm_type *element = pop_type(d);
        if (!element)
            return NULL;
        prepend_member(d, tuple, label, element);
    }
    return tuple;
}

// Several parameters are mangled as a tuple, and one as itself.
static bool pop_parameters(demangler *d, rm_type *function) {
    if (pop(d, EMPTY_LIST))
        return true;
    rm_type *parameters = pop_type(d);
    if (!parameters)
        return false;
    if (parameters->kind == RM_TYPE_SWIFT_TUPLE)
        function->members = parameters->members;
    else
        prepend_member(d, function, NULL, parameters);
    return true;
}

static rm_type *pop_function(demangler *d, rm_type_kind kind) {
    rm_type *function = new_type(d, kind, NULL);
    function->name = "";
    for (const node *effect = pop(d, EFFECT); effect; effect = pop(d, EFFECT))
        function->name = rm_format(d->arena, "%s%s", effect->text, function->name);
    if (!pop_parameters(d, function))
        return NULL;
    bool returns_void = pop(d, EMPTY_LIST);
    function->element = returns_void ? new_nominal(d, RM_TYPE_SWIFT_STRUCT, "Void") : pop_type(d);
    return function->element ? function : NULL;
}

// Reading the mangling. Its end reads as a NUL.

static uint8_t peek(const demangler *d) {
    return d->bytes[d->at];
}

static uint8_t take(demangler *d) {
    return d->at < d->length ? d->bytes[d->at++] : 0;
}

static bool take_if(demangler *d, uint8_t wanted) {
    if (peek(d) != wanted)
        return false;
    d->at++;
    return true;
}

// 0 when there is none.
static size_t take_number(demangler *d) {
    size_t number = 0;
    while (isdigit(peek(d)) && number <= RM_MAX_SWIFT_MANGLING) {
        size_t digit = (size_t)(take(d) - '0');
        number = 10 * number + digit;
    }
    return number;
}

static size_t index_of_letter(uint8_t letter) {
    return (size_t)(tolower(letter) - 'a');
}

static bool ends_word(uint8_t previous, uint8_t next) {
    return next == '_' || (isupper(next) && !isupper(previous));
}

// Words begin at anything but a digit or "_", and end before "_" or a capital after a small letter.
// Those of one character are not numbered.
static void remember_words(demangler *d, const uint8_t *text, size_t length) {
    size_t start = 0;
    while (start < length) {
        if (text[start] == '_' || isdigit(text[start])) {
            start++;
            continue;
        }
        size_t end = start + 1;
        while (end < length && !ends_word(text[end - 1], text[end]))
            end++;
        if (end - start >= 2 && d->word_count < MAX_WORDS)
            d->words[d->word_count++] = (rm_text){(const char *)text + start, end - start, false};
        start = end;
    }
}

static const char *append(demangler *d, const char *name, rm_text more) {
    return rm_format(d->arena, "%s%.*s", name, (int)more.length, more.bytes);
}

// "4User", or after a "0" a mix of such parts and of letters that stand for earlier words. The last
// such letter is a capital, and a "0" stands for a last part that is empty.
static bool take_identifier(demangler *d) {
    bool has_more_words = take_if(d, '0');
    const char *name = "";
    do {
        while (has_more_words && isalpha(peek(d))) {
            uint8_t letter = take(d);
            size_t index = index_of_letter(letter);
            if (index >= d->word_count || strlen(name) > RM_MAX_SWIFT_TYPE_NAME)
                return false;
            name = append(d, name, d->words[index]);
            has_more_words = islower(letter);
        }
        if (take_if(d, '0'))
            break;
        size_t length = take_number(d);
        if (length == 0 || length > d->length - d->at)
            return false;
        const uint8_t *part = d->bytes + d->at;
        d->at += length;
        remember_words(d, part, length);
        name = append(d, name, (rm_text){(const char *)part, length, false});
    } while (has_more_words);
    return *name && push_substitutable(d, text_node(IDENTIFIER, name));
}

// A symbolic reference: the offset of a type's descriptor, or of a pointer to it.
static rm_type *take_reference(demangler *d, bool is_indirect) {
    // An identifier can run into a reference, so that one of its bytes seems to begin another.
    if (d->length - d->at < OFFSET_SIZE)
        return NULL;
    uint64_t target = rm_relative(d->address + d->at, d->bytes + d->at);
    d->at += OFFSET_SIZE;
    if (is_indirect && !rm_read_word(d->request, target, "a Swift type", &target))
        return NULL;
    uint64_t descriptor = rm_strip_code(d->request, target);
    unsigned kind = 0;
    const char *name = rm_read_swift_context(d->request, descriptor, d->steps_left, &kind);
    switch (kind) {
    case RM_SWIFT_CLASS:
        return new_nominal(d, RM_TYPE_SWIFT_CLASS, name);
    case RM_SWIFT_STRUCT:
    case RM_SWIFT_ENUM:
        return new_nominal(d, RM_TYPE_SWIFT_STRUCT, name);
    case RM_SWIFT_PROTOCOL:
        return new_nominal(d, RM_TYPE_SWIFT_PROTOCOL, name);
    default:
        return NULL;
    }
}

static rm_type *standard_type(demangler *d, uint8_t letter) {
    static const char *const collections[128] = {
        ['a'] = "Array", ['D'] = "Dictionary", ['h'] = "Set"};
    static const char *const values[128] = {
        ['b'] = "Bool",
        ['d'] = "Double",
        ['f'] = "Float",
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
    if (letter >= RM_COUNT_OF(values))
        return NULL;
    if (collections[letter])
        return new_nominal(d, RM_TYPE_SWIFT_COLLECTION, collections[letter]);
    return new_nominal(d, RM_TYPE_SWIFT_STRUCT, values[letter]);
}

// What follows "S": a short form for something in the standard library.
static bool take_standard_substitution(demangler *d) {
    size_t repeats = take_number(d);
    uint8_t letter = take(d);
    switch (letter) {
    case 'g':
        return push_substitutable_type(d, pop_wrapped(d, RM_TYPE_SWIFT_OPTIONAL));
    case 'o': // the module of everything imported from C and Objective-C
        return push(d, text_node(IDENTIFIER, "__C"));
    case 'c': // a type of the concurrency library
        return take_if(d, 'T') && push_type(d, new_nominal(d, RM_TYPE_SWIFT_STRUCT, "Task"));
    default: {
        rm_type *type = standard_type(d, letter);
        return type && push_repeatedly(d, type_node(type), repeats);
    }
    }
}

// What follows "A": letters that stand for earlier nodes, each perhaps after a number of repeats.
// The last is a capital.
static bool take_substitutions(demangler *d) {
    for (;;) {
        size_t repeats = take_number(d);
        uint8_t letter = take(d);
        size_t index = index_of_letter(letter);
        if (!isalpha(letter) || index >= d->substitution_count)
            return false;
        if (!push_repeatedly(d, d->substitutions[index], repeats))
            return false;
        if (isupper(letter))
            return true;
    }
}

// What follows "X".
static rm_type *take_special_type(demangler *d) {
    switch (take(d)) {
    case 'B':
        return pop_function(d, RM_TYPE_SWIFT_BLOCK);
    case 'C':
        return pop_function(d, RM_TYPE_SWIFT_C_FUNCTION);
    case 'l':
        return pop_existential(d, true);
    case 'p':
        return pop_wrapped(d, RM_TYPE_SWIFT_METATYPE);
    default:
        return NULL;
    }
}

// What follows "Y".
static bool take_function_annotation(demangler *d) {
    switch (take(d)) {
    case 'a':
        return push(d, text_node(EFFECT, " async"));
    case 'b': // @Sendable, which is not shown
        return push(d, text_node(EFFECT, ""));
    default:
        return false;
    }
}

static bool take_operator(demangler *d) {
    if (isdigit(peek(d)))
        return take_identifier(d);
    uint8_t code = take(d);
    switch (code) {
    case DIRECT_REFERENCE:
    case INDIRECT_REFERENCE:
        return push_substitutable_type(d, take_reference(d, code == INDIRECT_REFERENCE));
    case 'A':
        return take_substitutions(d);
    case 'C':
        return push_substitutable_type(d, pop_nominal(d, RM_TYPE_SWIFT_CLASS));
    case 'O': // an enum
    case 'V': // a struct
    case 'a': // a type alias
        return push_substitutable_type(d, pop_nominal(d, RM_TYPE_SWIFT_STRUCT));
    case 'G':
        return push_substitutable_type(d, pop_generic(d));
    case 'K':
        return push(d, text_node(EFFECT, " throws"));
    case 'S':
        return take_standard_substitution(d);
    case 'X':
        return push_type(d, take_special_type(d));
    case 'Y':
        return take_function_annotation(d);
    case '_':
        return push(d, (node){.kind = FIRST_ELEMENT});
    case 'c':
        return push_type(d, pop_function(d, RM_TYPE_SWIFT_CLOSURE));
    case 'm':
        return push_type(d, pop_wrapped(d, RM_TYPE_SWIFT_METATYPE));
    case 'p':
        return push_type(d, pop_existential(d, false));
    case 's':
        return push(d, text_node(IDENTIFIER, "Swift"));
    case 't':
        return push_type(d, pop_tuple(d));
    case 'y':
        return push(d, (node){.kind = EMPTY_LIST});
    default:
        return false;
    }
}

// The ownership that the two characters at `suffix` give, if any.
static rm_strength ownership_of(const uint8_t *suffix) {
    if (suffix[0] != 'X')
        return RM_STRENGTH_UNKNOWN;
    switch (suffix[1]) {
    case 'w':
        return RM_WEAK;
    case 'o':
        return RM_UNOWNED;
    case 'u':
        return RM_UNRETAINED;
    default:
        return RM_STRENGTH_UNKNOWN;
    }
}

// Reads the bytes and finds their end, past references that may hold zero bytes. The ownership is
// taken off that end, so that it is known even when the rest is not understood.
static bool load_mangling(demangler *d, rm_strength *ownership) {
    size_t available = rm_read_some(d->request, d->address, RM_MAX_SWIFT_MANGLING, d->bytes);
    size_t last_reference_end = 0;
    while (d->length < available && d->bytes[d->length]) {
        uint8_t byte = d->bytes[d->length];
        d->length++;
        if (byte <= LAST_REFERENCE) {
            d->length += byte <= LAST_RELATIVE_REFERENCE ? OFFSET_SIZE : POINTER_SIZE;
            last_reference_end = d->length;
        }
    }
    if (d->length >= available)
        return false;
    if (d->length - last_reference_end >= 2)
        *ownership = ownership_of(d->bytes + d->length - 2);
    if (*ownership)
        d->length -= 2;
    d->bytes[d->length] = '\0';
    return true;
}

// Null unless the whole mangling is one type.
static rm_type *demangle(demangler *d) {
    while (d->at < d->length)
        if (!take_operator(d))
            return NULL;
    return d->depth == 1 ? pop_type(d) : NULL;
}

rm_type *rm_read_swift_type(rm_request *request, uint64_t address, size_t *steps_left) {
    demangler *d = rm_alloc(request->arena, 1, sizeof *d);
    d->request = request;
    d->arena = request->arena;
    d->steps_left = steps_left;
    d->address = address;
    rm_strength ownership = RM_STRENGTH_UNKNOWN;
    rm_type *type = load_mangling(d, &ownership) ? demangle(d) : NULL;
    if (!type)
        type = new_type(d, RM_TYPE_OPAQUE, NULL);
    if (ownership) {
        type = new_type(d, RM_TYPE_SWIFT_OWNERSHIP, type);
        type->ownership = ownership;
    }
    rm_release(request->arena, d);
    return type;
}
