// Not getopt_long: its state is global, and LLDB's own option parser uses it on other threads.
#include "plugin/arguments.h"

#include "plugin/naming/near.h"
#include "plugin/naming/number.h"
#include "plugin/naming/plain_text.h"
#include "plugin/naming/words.h"
#include "plugin/prefix.h"
#include "plugin/subcommands.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

const option common_options[] = {
    {"--json", NULL, "Print one JSON object."},
    {"--output", "FILE", "Write the answer to a file."},
    {"--force", NULL, "Replace a file that isa did not write."},
    {"--layout", "NAME", "x86_64, arm64 or arm64e, where libobjc has no symbols."},
    {"--count-rule", "RULE", "count (objc4-818 on) or count_less_one."},
    {"--help", NULL, "Show this help."},
    {0},
};

static const char *const count_rule_names[] = {NULL, "count", "count_less_one"};

const char *count_rule_name(rm_count_rule rule) {
    return count_rule_names[rule];
}

// The name after the dashes, without any "=value"; null for a word that does not look like a flag.
// One dash will do, since editors turn "--" into an en or em dash.
static const char *flag_name(invocation *call, const command_word *word) {
    const char *name = word->plain + strspn(word->plain, "-");
    if (name == word->plain || !isalpha((unsigned char)name[0]))
        return NULL;
    return rm_copy_string(call->arena, name, strcspn(name, "="));
}

typedef RM_ARRAY(const char *) name_list;

static const char *list_names(invocation *call, const char *const *names, size_t count) {
    const char *listed = "";
    for (size_t i = 0; i < count; i++)
        listed = FORMAT(call, "%s%s%s", listed, list_separator(i, count), names[i]);
    return listed;
}

// The flags that a word could mean.
typedef struct flag_match {
    const option *exact;
    name_list longer;        // those that it is a prefix of
    const option *completed; // the last of them
    near_names near;
} flag_match;

static flag_match match_flag(invocation *call, const char *name) {
    const option *lists[] = {call->command->options, common_options};
    const char *typed = FORMAT(call, "--%s", strcmp(name, "h") == 0 ? "help" : name);
    flag_match match = {.near.typed = typed};
    for (size_t i = 0; i < RM_COUNT_OF(lists); i++)
        for (const option *o = lists[i]; o && o->name; o++) {
            if (strcmp(o->name, typed) == 0)
                return (flag_match){.exact = o};
            consider_name(&match.near, o->name);
            if (starts_with(o->name, typed)) {
                RM_PUSH(call->arena, match.longer, o->name);
                match.completed = o;
            }
        }
    return match;
}

// Null after an error.
static const option *find_option(invocation *call, const char *name) {
    flag_match match = match_flag(call, name);
    const char *typed = match.near.typed;
    if (match.exact)
        return match.exact;
    if (match.longer.count == 0)
        fail(call, "unknown flag %s%s (see `help isa %s`)", typed,
             suggest_names(call->arena, &match.near), command_name(call));
    else if (match.longer.count > 1)
        fail(call, "%s is ambiguous: it could be %s", typed,
             list_names(call, match.longer.items, match.longer.count));
    else if (strcmp(match.completed->name, "--force") == 0)
        fail(call, "--force can destroy a file, so it must be typed in full, not as %s", typed);
    else
        return match.completed;
    return NULL;
}

// A pasted line may name a method, as in "An -observeValueForKeyPath:... message was received".
static bool is_flag(invocation *call, const command_line *line, size_t index) {
    const command_word *word = &line->words.items[index];
    const char *name = flag_name(call, word);
    if (!name)
        return false;
    if (word->plain[1] == '-')
        return true;
    bool is_hyphen = word->typed[0] == '-';
    flag_match match = match_flag(call, name);
    // A selector may be any word, but comes after the object.
    if (call->command->takes_selector)
        return match.exact && (!is_hyphen || call->operands.count == 0);
    if (!line->has_address || !is_hyphen)
        return true;
    return match.exact || match.longer.count > 0 || match.near.count > 0;
}

// A file may have any character in its name, so that is kept as it was typed. Only the quotes
// around it go, and a full-width "~/" is read as a plain one. `index` moves to the name's last
// word.
static const char *take_file_name(invocation *call, const command_line *line, bool has_equals,
                                  size_t *index) {
    const char *start = line->words.items[*index].typed;
    while (*index + 1 < line->words.count && line->words.items[*index + 1].is_joined &&
           !is_flag(call, line, *index + 1))
        ++*index;
    const command_word *last = &line->words.items[*index];
    const char *name =
        rm_copy_string(call->arena, start, (size_t)(last->typed + last->typed_length - start));
    if (has_equals)
        name = text_after(call->arena, name, '=');
    if (access(name, F_OK) == 0)
        return name;
    name = without_quotes(call->arena, name);
    if (strncmp(plain_text(call->arena, name), "~/", 2) == 0)
        return FORMAT(call, "~/%s", text_after(call->arena, name, '/'));
    return name;
}

// `index` is the flag's, and moves to the last word of its value.
static bool take_option(invocation *call, const command_line *line, size_t *index) {
    const command_word *flag = &line->words.items[*index];
    const option *o = find_option(call, flag_name(call, flag));
    if (!o)
        return false;
    const char *equals = strchr(flag->plain, '=');
    const char *value = equals ? equals + 1 : "";
    if (!o->value_name && value[0])
        return fail(call, "%s takes no value", o->name);
    if (o->value_name) {
        if (!equals && *index + 1 < line->words.count && !is_flag(call, line, *index + 1)) {
            *index += 1;
            value = line->words.items[*index].plain;
        }
        if (value[0] && strcmp(o->value_name, "FILE") == 0)
            value = take_file_name(call, line, equals != NULL, index);
        if (!value[0])
            return fail(call, "%s needs a value: %s %s", o->name, o->name, o->value_name);
    }
    RM_PUSH(call->arena, call->options, (given_option){o->name, value});
    return true;
}

static bool read_overrides(invocation *call) {
    const char *layout_names[RM_ISA_LAYOUT_COUNT];
    for (size_t i = 0; i < RM_ISA_LAYOUT_COUNT; i++)
        layout_names[i] = rm_isa_layouts[i].name;
    size_t layout = SIZE_MAX, rule = SIZE_MAX;
    // RM_RULE_UNKNOWN comes first, and cannot be chosen.
    const char *const *rule_names = count_rule_names + RM_RULE_COUNT;
    size_t rule_count = RM_COUNT_OF(count_rule_names) - RM_RULE_COUNT;
    if (!choice_option(call, "--layout", layout_names, RM_ISA_LAYOUT_COUNT, &layout) ||
        !choice_option(call, "--count-rule", rule_names, rule_count, &rule))
        return false;
    if (layout != SIZE_MAX)
        call->overrides.layout = &rm_isa_layouts[layout];
    if (rule != SIZE_MAX)
        call->overrides.count_rule = (rm_count_rule)(RM_RULE_COUNT + rule);
    return true;
}

static void take_operand(invocation *call, const command_line *line, size_t *index) {
    const char *word = call->command->takes_file ? take_file_name(call, line, false, index)
                                                 : line->words.items[*index].plain;
    if (call->operands.count == 0)
        call->subcommand = find_subcommand(call->command, word);
    RM_PUSH(call->arena, call->operands, word);
}

bool parse_arguments(invocation *call, char **words) {
    command_line line = split_words(call->arena, words);
    bool takes_flags = true;
    for (size_t i = 0; i < line.words.count; i++) {
        const char *word = line.words.items[i].plain;
        // Further into a pasted line than a verb such as "start", "--" is punctuation.
        bool may_end_flags = !line.has_address || call->operands.count <= 1;
        if (takes_flags && may_end_flags && strcmp(word, "--") == 0)
            takes_flags = false;
        else if (!takes_flags || !is_flag(call, &line, i))
            take_operand(call, &line, &i);
        else if (!take_option(call, &line, &i))
            return false;
    }
    call->json = has_option(call, "--json");
    return read_overrides(call);
}

const char *option_value(const invocation *call, const char *name) {
    for (size_t i = call->options.count; i-- > 0;)
        if (strcmp(call->options.items[i].name, name) == 0)
            return call->options.items[i].value;
    return NULL;
}

bool has_option(const invocation *call, const char *name) {
    return option_value(call, name) != NULL;
}

bool number_option(invocation *call, const char *name, uint64_t least, uint64_t most,
                   uint64_t *number) {
    const char *value = option_value(call, name);
    if (value && (parse_number(value, strlen(value), number) || *number < least || *number > most))
        return fail(call, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
                    least, most, value);
    return true;
}

bool choice_option(invocation *call, const char *name, const char *const *choices, size_t count,
                   size_t *index) {
    const char *value = option_value(call, name);
    if (!value)
        return true;
    size_t completed = 0, longer = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(value, choices[i]) == 0) {
            *index = i;
            return true;
        }
        if (strncasecmp(value, choices[i], strlen(value)) == 0) {
            completed = i;
            longer++;
        }
    }
    if (longer != 1)
        return fail(call, "%s takes %s, not '%s'", name, list_names(call, choices, count), value);
    *index = completed;
    return true;
}

const char *joined_operands(invocation *call, size_t first) {
    if (first >= call->operands.count)
        return "";
    return join_words(call->arena, call->operands.items + first, call->operands.count - first);
}

bool expect_at_most(invocation *call, size_t count) {
    return call->operands.count <= count ||
           fail(call, "unexpected argument '%s' (see `help isa %s`)", call->operands.items[count],
                command_name(call));
}
