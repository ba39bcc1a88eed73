// Not getopt_long: its state is global, and LLDB's own option parser uses it on other threads.
#include "plugin/arguments.h"

#include "plugin/naming/near.h"
#include "plugin/naming/number.h"

#include <ctype.h>
#include <strings.h>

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

// The name after the dashes, or null for an operand. Editors turn "--" into an en or em dash.
static const char *flag_name(const char *word) {
    size_t dashes =
        strncmp(word, "\u2013", 3) == 0 || strncmp(word, "\u2014", 3) == 0 ? 3 : strspn(word, "-");
    return dashes > 0 && isalpha((unsigned char)word[dashes]) ? word + dashes : NULL;
}

static const option *find_option(invocation *call, const char *typed) {
    const option *lists[] = {call->command->options, common_options};
    const char *name = strcmp(typed, "h") == 0 ? "help" : typed;
    for (size_t i = 0; i < 2; i++)
        for (const option *o = lists[i]; o && o->name; o++)
            if (strcmp(o->name + 2, name) == 0)
                return o;
    near_names near = {.typed = FORMAT(call, "--%s", name)};
    for (size_t i = 0; i < 2; i++)
        for (const option *o = lists[i]; o && o->name; o++)
            consider_name(&near, o->name);
    fail(call, "unknown flag --%s%s (see `help isa %s`)", name, suggest_names(call->arena, &near),
         call->command->name);
    return NULL;
}

// Returns the next word to look at, or null.
static char **take_option(invocation *call, char **words) {
    const char *name = flag_name(*words), *equals = strchr(name, '=');
    const option *o = find_option(
        call, rm_copy_string(call->arena, name, equals ? (size_t)(equals - name) : strlen(name)));
    if (!o)
        return NULL;
    const char *value = equals ? equals + 1 : "";
    if (o->value_name && !equals && words[1] && !flag_name(words[1]))
        value = *++words;
    if (!o->value_name != !value[0]) {
        if (o->value_name)
            fail(call, "%s needs a value: %s %s", o->name, o->name, o->value_name);
        else
            fail(call, "%s takes no value", o->name);
        return NULL;
    }
    RM_PUSH(call->arena, call->options, (given_option){o->name, value});
    return words + 1;
}

static bool read_overrides(invocation *call) {
    const char *layout_names[RM_ISA_LAYOUT_COUNT];
    for (size_t i = 0; i < RM_ISA_LAYOUT_COUNT; i++)
        layout_names[i] = rm_isa_layouts[i].name;
    size_t layout = SIZE_MAX, rule = SIZE_MAX;
    if (!choice_option(call, "--layout", layout_names, RM_ISA_LAYOUT_COUNT, &layout) ||
        !choice_option(call, "--count-rule", count_rule_names + 1, 2, &rule))
        return false;
    call->overrides =
        (rm_overrides){layout == SIZE_MAX ? NULL : &rm_isa_layouts[layout],
                       rule == SIZE_MAX ? RM_RULE_UNKNOWN : (rm_count_rule)(rule + 1)};
    return true;
}

bool parse_arguments(invocation *call, char **words) {
    for (bool takes_flags = true; words && *words;) {
        if (takes_flags && flag_name(*words)) {
            if (!(words = take_option(call, words)))
                return false;
            continue;
        }
        if (takes_flags && strcmp(*words, "--") == 0)
            takes_flags = false;
        else
            RM_PUSH(call->arena, call->operands, *words);
        words++;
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
    const char *value = option_value(call, name), *listed = "";
    if (!value)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(value, choices[i]) == 0) {
            *index = i;
            return true;
        }
        listed = FORMAT(call, "%s%s%s", listed, list_separator(i, count), choices[i]);
    }
    return fail(call, "%s takes %s, not '%s'", name, listed, value);
}

const char *joined_operands(invocation *call, size_t first) {
    output joined = {.arena = call->arena};
    for (size_t i = first; i < call->operands.count; i++) {
        output_append(&joined, " ", i > first);
        output_append(&joined, call->operands.items[i], strlen(call->operands.items[i]));
    }
    output_append(&joined, "", 1);
    return joined.bytes.items;
}

bool expect_at_most(invocation *call, size_t count) {
    return call->operands.count <= count ||
           fail(call, "unexpected argument '%s' (see `help isa %s`)", call->operands.items[count],
                call->command->name);
}
