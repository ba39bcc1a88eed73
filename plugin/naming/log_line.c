#include "plugin/naming/log_line.h"

#include "plugin/naming/near.h"
#include "plugin/naming/number.h"
#include "plugin/naming/path.h"
#include "plugin/prefix.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MIN_ADDRESS_DIGITS = 6, // a shorter number is a size, a code or an offset
    MAX_LISTED_ADDRESSES = 8,
    MIN_WORDS_OF_PROSE = 3,
};

// What the words around an address say of it, from the weakest role to the strongest. The address
// with the strongest is the one that the line is about.
typedef enum role {
    ROLE_INCIDENTAL, // a thread, an allocator, or a field of another object
    ROLE_UNSTATED,
    ROLE_DESCRIBED, // <Person: 0x...>
    ROLE_SUBJECT,   // the message is about it
} role;

// What is printed just before and just after an address. LLDB has taken the quotes away.
static const struct wording {
    const char *before, *after;
    role role;
} wordings[] = {
    // Foundation, CoreFoundation and objc4
    {"sent to deallocated instance ", "", ROLE_SUBJECT},
    {"sent to instance ", "", ROLE_SUBJECT},
    {"sent to class ", "", ROLE_SUBJECT},
    {"instance ", " of class ", ROLE_SUBJECT},
    {"instance (", ") of class ", ROLE_SUBJECT},
    {"Object ", " of class ", ROLE_SUBJECT},
    {"(object ", ", a ", ROLE_SUBJECT},
    {"receiver ", ", SEL ", ROLE_SUBJECT},
    {"contains ", " which is not in the weak", ROLE_SUBJECT},
    {"realized class ", " has corrupt", ROLE_SUBJECT},
    {"objc_sync_enter(", ") returned", ROLE_SUBJECT},
    {"objc_sync_exit(", ") returned", ROLE_SUBJECT},
    {"__weak variable at ", " holds ", ROLE_INCIDENTAL},
    {"Weak reference at ", " contains ", ROLE_INCIDENTAL},
    {"[", "]", ROLE_INCIDENTAL}, // a slot of an autorelease pool, or a CF object's allocator
    // Swift
    {"unowned reference but object ", "", ROLE_SUBJECT},
    {"ObjectIdentifier(", ")", ROLE_DESCRIBED},
    {"Optional(", ")", ROLE_DESCRIBED},
    {"unknown context at ", ")", ROLE_INCIDENTAL},
    // libmalloc
    {"error for object ", "", ROLE_SUBJECT},
    {"for freed object ", "", ROLE_SUBJECT},
    {",", ") malloc: ", ROLE_INCIDENTAL},
    // LLDB's backtraces, crash reports and AddressSanitizer
    {"on address ", " at pc ", ROLE_SUBJECT},
    {"(self=", "", ROLE_SUBJECT},
    {", self=", "", ROLE_SUBJECT}, // Swift has it last
    {" -> ", " (possible pointer authentication", ROLE_SUBJECT},
};

typedef struct address {
    const char *start, *end;
    role role;
    const char *description; // after the "<" of the description that it opens; or null
} address;

typedef RM_ARRAY(address) address_list;

static bool is_preceded_by(const char *text, const char *at, const char *prefix) {
    return (size_t)(at - text) >= strlen(prefix) && starts_with(at - strlen(prefix), prefix);
}

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

// Unlike in a variable path, only ASCII counts: Chinese and Japanese put no space around a number.
static bool continues_a_number(char c) {
    return (unsigned char)c < 0x80 && is_word_character(c);
}

size_t hex_length(const char *text, const char *at) {
    if ((at > text && continues_a_number(at[-1])) || strncasecmp(at, "0x", 2) != 0)
        return 0;
    size_t digits = strspn(at + 2, HEX_DIGITS);
    return digits > 0 && !continues_a_number(at[2 + digits]) ? 2 + digits : 0;
}

// The same, and also a register of an .ips crash report, which is decimal: {"value":4372132172}
static size_t number_length(const char *text, const char *at) {
    bool is_register = is_preceded_by(text, at, "{value:");
    size_t length = hex_length(text, at);
    return !length && is_register ? strspn(at, "0123456789") : length;
}

static bool is_address_length(size_t length) {
    return length >= strlen("0x") + MIN_ADDRESS_DIGITS;
}

bool has_address(const char *text) {
    for (const char *at = text; *at; at++)
        if (is_address_length(hex_length(text, at)))
            return true;
    return false;
}

static role role_by_wording(const char *text, const address *found) {
    for (size_t i = 0; i < RM_COUNT_OF(wordings); i++)
        if (is_preceded_by(text, found->start, wordings[i].before) &&
            starts_with(found->end, wordings[i].after))
            return wordings[i].role;
    return ROLE_UNSTATED;
}

// Where a scan of the line stands among descriptions. Only the first address in the outermost one
// is an object's own. Later ones are its fields, as are those in a collection's contents, which
// follow the description: <CFArray 0x...>{...} or <__NSArrayM 0x...>(...).
typedef struct nesting {
    size_t angle_depth, contents_depth;
    const char *description; // until its address has been met
} nesting;

static void track_nesting(const char *text, const char *at, nesting *state) {
    if (state->contents_depth > 0) {
        if (is_one_of(*at, "({"))
            state->contents_depth++;
        else if (is_one_of(*at, ")}"))
            state->contents_depth--;
    } else if (*at == '<') {
        if (state->angle_depth == 0)
            state->description = at + 1;
        state->angle_depth++;
    } else if (*at == '>' && state->angle_depth > 0) {
        state->angle_depth--;
        if (state->angle_depth == 0)
            state->description = NULL;
    } else if (state->angle_depth == 0 && is_one_of(*at, "({") && is_preceded_by(text, at, ">")) {
        state->contents_depth = 1;
    }
}

static address_list find_addresses(rm_arena *arena, const char *text) {
    address_list addresses = {0};
    nesting state = {0};
    for (const char *at = text; *at; at++) {
        track_nesting(text, at, &state);
        size_t length = number_length(text, at);
        if (!length)
            continue;
        address found = {.start = at, .end = at + length};
        found.role = role_by_wording(text, &found);
        if (found.role == ROLE_UNSTATED && state.description && is_one_of(at[-1], " :")) {
            found.role = ROLE_DESCRIBED;
            found.description = state.description;
            state.description = NULL;
        } else if (found.role != ROLE_SUBJECT && (state.angle_depth || state.contents_depth)) {
            found.role = ROLE_INCIDENTAL;
        }
        if (found.role >= ROLE_DESCRIBED || is_address_length(length))
            RM_PUSH(arena, addresses, found);
    }
    return addresses;
}

static bool has_prose(const char *text) {
    size_t words_in_a_row = 0;
    while (*text && words_in_a_row < MIN_WORDS_OF_PROSE) {
        size_t letters = 0, length = strcspn(text, " ");
        while (isalpha((unsigned char)text[letters]))
            letters++;
        words_in_a_row = letters == length ? words_in_a_row + 1 : 0;
        text += length;
        text += strspn(text, " ");
    }
    return words_in_a_row == MIN_WORDS_OF_PROSE;
}

// Inside [receiver message:...], array[...] or function(...).
static bool is_argument(const char *text, const char *at) {
    size_t closed = 0;
    while (at-- > text) {
        if (is_one_of(*at, ")]"))
            closed++;
        else if (is_one_of(*at, "([") && closed > 0)
            closed--;
        else if (*at == '[' || (*at == '(' && at > text && is_word_character(at[-1])))
            return true;
    }
    return false;
}

static bool is_beside_an_operator(const char *text, const address *found) {
    const char *before = found->start;
    while (before > text && is_one_of(before[-1], " ("))
        before--;
    bool has_cast = before == found->start && is_preceded_by(text, before, ")");
    // With a space after it, "*" ends a type, as in a row copied from Xcode's variables view.
    bool is_dereferenced = is_preceded_by(text, found->start, "*");
    if (has_cast || is_dereferenced || (before > text && is_one_of(before[-1], "+-/&|^~?!")))
        return true;
    const char *after = found->end + strspn(found->end, " )");
    if (*after == '.')
        return is_word_character(after[1]);
    return *found->end == '[' || is_one_of(*after, "+-*/%&|^?!=") || starts_with(after, "<<") ||
           starts_with(after, ">>");
}

// The value of `0x1000 + 8` or `[0x1000 delegate]` is not the address in it.
static bool is_in_expression(const char *text, const address *found) {
    if (found->role >= ROLE_DESCRIBED || has_prose(text))
        return false;
    return is_argument(text, found->start) || is_beside_an_operator(text, found);
}

// As in `0x1000 8`, which is a mistake and not a line that anything prints.
static bool has_only_numbers(const char *text) {
    while (isdigit((unsigned char)*text)) {
        text += strcspn(text, " ");
        text += strspn(text, " ");
    }
    return !*text;
}

// The class that the line gives for the address, or null.
static const char *stated_class(rm_arena *arena, const char *text, const address *found) {
    const char *name = found->description;
    const char *after = found->end + strspn(found->end, ")");
    if (starts_with(after, " of class "))
        name = after + strlen(" of class ");
    if (!name && is_preceded_by(text, found->start, " instance "))
        for (const char *at = text; at < found->start; at++)
            if (starts_with(at, "-["))
                name = at + 2;
    if (!name)
        return NULL;
    size_t length = strcspn(name, " :,<(");
    // A full stop may end the sentence, but also follows a Swift class's module.
    if (length > 0 && name[length - 1] == '.')
        length--;
    return length > 0 ? rm_copy_string(arena, name, length) : NULL;
}

static const char *spell(rm_arena *arena, const address *found) {
    return rm_copy_string(arena, found->start, (size_t)(found->end - found->start));
}

static bool contains(const address_list *addresses, const address *wanted) {
    uint64_t value = strtoull(wanted->start, NULL, 0);
    for (size_t i = 0; i < addresses->count; i++)
        if (strtoull(addresses->items[i].start, NULL, 0) == value)
            return true;
    return false;
}

// The different addresses that have the strongest role: one more than can be listed, at most.
static address_list find_candidates(rm_arena *arena, const char *text) {
    address_list all = find_addresses(arena, text), best = {0};
    for (size_t i = 0; i < all.count; i++) {
        const address *next = &all.items[i];
        if (best.count > 0 && next->role < best.items[0].role)
            continue;
        if (best.count > 0 && next->role > best.items[0].role)
            best.count = 0;
        if (best.count <= MAX_LISTED_ADDRESSES && !contains(&best, next))
            RM_PUSH(arena, best, *next);
    }
    return best;
}

static void fail_ambiguous(invocation *call, const address_list *addresses) {
    const char *listed = "";
    for (size_t i = 0; i < addresses->count; i++) {
        const char *item =
            i < MAX_LISTED_ADDRESSES ? spell(call->arena, &addresses->items[i]) : "another";
        listed = FORMAT(call, "%s%s%.40s", listed, list_separator(i, addresses->count), item);
    }
    fail(call, "the text has more than one address; give just one: %s", listed);
}

// The length of what starts a line of a log or a backtrace; 0 when nothing does. The numbers in it
// are a thread, an activity or a program counter.
static size_t prefix_length(const char *text) {
    int backtrace = 0, date = 0, columns = 0;
    size_t marker = strspn(text, "* "); // of the selected frame
    (void)sscanf(text + marker, "frame #%*[0-9]: 0x%*[0-9a-f] %n", &backtrace);
    if (backtrace)
        return marker + (size_t)backtrace;
    (void)sscanf(text, "%*4[0-9]-%*2[0-9]-%*2[0-9] %*2[0-9]:%*[0-9:.+-] %n", &date);
    if (date) // `log show` goes on with the thread, the level and the activity
        (void)sscanf(text + date, "0x%*[0-9a-f] %*[A-Za-z] 0x%*[0-9a-f] %n", &columns);
    return (size_t)date + (size_t)columns;
}

const char *address_in_log_line(invocation *call, const char *line) {
    const char *text = line + prefix_length(line);
    bool has_prefix = text > line;
    address_list candidates = find_candidates(call->arena, text);
    for (size_t i = 0; !has_prefix && i < candidates.count; i++)
        if (is_in_expression(text, &candidates.items[i]))
            return line;
    if (candidates.count > 1) {
        fail_ambiguous(call, &candidates);
        return NULL;
    }
    if (candidates.count == 0 || (!has_prefix && has_only_numbers(text)))
        return line;
    call->pasted_class = stated_class(call->arena, text, &candidates.items[0]);
    return spell(call->arena, &candidates.items[0]);
}
