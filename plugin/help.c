#include "plugin/help.h"

#include "plugin/arguments.h"
#include "plugin/subcommands.h"

#include <stdio.h>

enum { TEXT_COLUMN = 24, HELP_WIDTH = 80 };

// LLDB refuses any other word after such a command, so these are registered as subcommands too.
static const char *const leading_flags[] = {"--help", "--json"};

// LLDB would wrap a long line back to the flag's column.
static void write_option(FILE *help, const option *o) {
    int column = fprintf(help, "  %s %-*s", o->name, TEXT_COLUMN - 4 - (int)strlen(o->name),
                         o->value_name ? o->value_name : "");
    for (const char *word = o->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length >= HELP_WIDTH)
            column = fprintf(help, "\n%*s", TEXT_COLUMN - 1, "") - 1;
        column += fprintf(help, " %.*s", length, word);
        word += length;
    }
    fputc('\n', help);
}

// With a subcommand, only the flags that go with it.
static void list_options(FILE *help, const option *options, const subcommand *only) {
    for (const option *o = options; o && o->name; o++)
        if (!only || subcommand_takes(only, o->name))
            write_option(help, o);
}

static void write_details(const command *command, const subcommand *sub,
                          bridge_command *description) {
    FILE *help = fmemopen(description->details, sizeof description->details - 1, "w");
    if (!help)
        return;
    // LLDB takes no syntax for a command that has subcommands.
    for (const subcommand *s = command->subcommands; !sub && s && s->name; s++)
        if (s->syntax)
            fprintf(help, "  %s\n", s->syntax);
    fprintf(help, "\n%s\n\nOptions:\n", sub ? sub->details : command->details);
    list_options(help, command->options, sub);
    list_options(help, common_options, NULL);
    fprintf(help, "\nExample:\n  %s", sub ? sub->example : command->example);
    fclose(help);
}

void describe_command(const command *command, bridge_command *description) {
    *description = (bridge_command){.name = command->name,
                                    .summary = command->summary,
                                    .syntax = command->syntax,
                                    .has_subcommands = command->subcommands != NULL,
                                    .repeats = !command->takes_file};
    write_details(command, NULL, description);
}

static bool describe_leading_flag(size_t index, bridge_command *description) {
    if (index >= RM_COUNT_OF(leading_flags))
        return false;
    const option *o = common_options;
    while (strcmp(o->name, leading_flags[index]) != 0)
        o++;
    *description = (bridge_command){.name = o->name, .summary = o->help, .syntax = o->name};
    return true;
}

bool describe_subcommand(const command *command, size_t index, bridge_command *description) {
    size_t count = 0;
    while (command->subcommands[count].name)
        count++;
    if (index >= count)
        return describe_leading_flag(index - count, description);
    const subcommand *sub = &command->subcommands[index];
    *description = (bridge_command){.name = sub->name,
                                    .summary = sub->summary,
                                    .syntax = sub->syntax ? sub->syntax : sub->name,
                                    .repeats = sub->repeats};
    if (sub->syntax)
        write_details(command, sub, description);
    return true;
}

bool print_help(invocation *call) {
    const char *help = bridge_run(call->lldb, FORMAT(call, "help isa %s", command_name(call)));
    if (!help)
        return fail(call, "see `help isa`");
    bridge_print(call->lldb, help, strlen(help));
    return true;
}
