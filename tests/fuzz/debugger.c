// Running commands, and the bridge's calls about the debugger itself.
#include "tests/fuzz/debugger.h"

#include "tests/fuzz/output_checks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COMMANDS = 32, MOST_WORDS = 16 };

void start_debugging(bridge *lldb, const world *world, unsigned quirks) {
    *lldb = (bridge){.world = world,
                     .arena = fresh_arena(),
                     .quirks = quirks,
                     .state = BRIDGE_STOPPED,
                     .thread = lldb->threads};
}

void stop_debugging(bridge *lldb) {
    plugin_end_session(lldb->session);
    for (size_t i = lldb->undo.count; i-- > 0;)
        *lldb->undo.items[i].place = lldb->undo.items[i].value;
}

// SIZE_MAX when there is no such command.
static size_t command_named(const char *name) {
    static const char *names[MOST_COMMANDS];
    static bridge_command command;
    for (size_t i = 0; i < MOST_COMMANDS && (names[i] || plugin_describe_command(i, &command));
         i++) {
        names[i] = names[i] ? names[i] : command.name;
        if (strcmp(names[i], name) == 0)
            return i;
    }
    return SIZE_MAX;
}

static bool is_verbose(void) {
    return getenv("ISA_FUZZ_PRINT");
}

void run_words(bridge *lldb, char **words) {
    size_t index = command_named(words[0]);
    if (index == SIZE_MAX)
        return;
    for (char **word = words; is_verbose() && *word; word++)
        fprintf(stderr, "%s%s%s", word == words ? "(lldb) isa " : "", *word, word[1] ? " " : "\n");

    lldb->output.count = 0;
    lldb->has_finished = false;
    plugin_run_command(index, lldb, words + 1);
    REQUIRE(lldb->has_finished);
    bridge_print(lldb, "", 1);
    const char *output = lldb->output.items;
    if (is_verbose())
        fputs(output, stderr);
    REQUIRE(is_inert_text(output, lldb->output.count - 1, lldb->quirks & QUIRK_COLOR));
    // Only --help prints nothing.
    if (words[1] && strcmp(words[1], "--json") == 0 && output[0])
        REQUIRE(!lldb->has_failed && is_json_line(output));
}

static void run_line(bridge *lldb, char *line) {
    char *rest, *words[MOST_WORDS] = {strtok_r(line, " ", &rest)};
    size_t count = 1;
    if (lldb->quirks & QUIRK_JSON)
        words[count++] = "--json";
    if (lldb->quirks & QUIRK_NO_SYMBOLS)
        words[count++] = lldb->world->triple[0] == 'x' ? "--layout=x86_64" : "--layout=arm64e";
    while ((words[count++] = strtok_r(NULL, " ", &rest)))
        REQUIRE(count < MOST_WORDS);
    run_words(lldb, words);
}

void run_commands(bridge *lldb, const char *commands) {
    char *rest = rm_copy_string(lldb->arena, commands, strlen(commands));
    while (rest)
        run_line(lldb, strsep(&rest, ";"));
}

void **bridge_session(bridge *lldb) {
    return lldb->state == BRIDGE_NO_TARGET ? NULL : &lldb->session;
}

bool bridge_uses_color(bridge *lldb) {
    return lldb->quirks & QUIRK_COLOR;
}

// Narrow with colour, where wrapping has the most to get right.
size_t bridge_terminal_width(bridge *lldb) {
    return lldb->quirks & QUIRK_COLOR ? 30 : 100;
}

bool bridge_was_interrupted(bridge *lldb) {
    lldb->interrupt_after -= lldb->interrupt_after > 1;
    return lldb->interrupt_after == 1;
}

void bridge_print(bridge *lldb, const char *text, size_t length) {
    while (lldb->output.capacity - lldb->output.count <= length)
        lldb->output.items = rm_grow(lldb->arena, lldb->output.items, &lldb->output.capacity, 1);
    memcpy(lldb->output.items + lldb->output.count, text, length);
    lldb->output.count += length;
}

void bridge_finish(bridge *lldb, const char *error) {
    REQUIRE(!lldb->has_finished);
    lldb->has_finished = true;
    lldb->has_failed = error;
    if (!error)
        return;
    if (is_verbose())
        fprintf(stderr, "error: %s\n", error);
    REQUIRE(error[0] && !strchr(error, '\n') && is_inert_text(error, strlen(error), false));
    REQUIRE(strcmp(error, "out of memory") != 0 && strcmp(error, "(null)") != 0);
}

void bridge_finish_as_failed(bridge *lldb, const char *error) {
    REQUIRE(is_inert_text(error, strlen(error), false));
    bridge_finish(lldb, NULL);
}

// No text from the target or the user may get into a command of LLDB's.
const char *bridge_run(bridge *lldb, const char *command) {
    REQUIRE(!command[strspn(command, "abcdefghijklmnopqrstuvwxyz0123456789 -'")]);
    if (strstr(command, "register read"))
        return rm_format(lldb->arena, "sp = 0x%" PRIx64, lldb->world->stack_pointers[1]);
    return strstr(command, "thread plan") ? "Element 1: Stepping over" : "";
}

bool bridge_has_status_line(bridge *lldb) {
    return false;
}

void bridge_print_status(bridge *lldb, const char *text) {
}
