// The command table, and the frame that every command runs in.
#include "plugin/answer.h"
#include "plugin/arguments.h"
#include "plugin/help.h"
#include "plugin/monitor.h"
#include "plugin/reading.h"
#include "plugin/session.h"
#include "plugin/subcommands.h"

#define COMMAND(name) extern const command name##_command;
#include "command_list.inc"
#undef COMMAND

static const command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "command_list.inc"
#undef COMMAND
};

static const size_t command_count = sizeof commands / sizeof(const command *);

bool plugin_describe_command(size_t index, bridge_command *description) {
    if (index >= command_count)
        return false;
    describe_command(commands[index], description);
    return true;
}

bool plugin_describe_subcommand(size_t index, size_t sub_index, bridge_command *description) {
    return describe_subcommand(commands[index], sub_index, description);
}

static bool run(invocation *call) {
    if (!parse_arguments(call, call->words))
        return false;
    if (has_option(call, "--help"))
        return print_help(call);
    if (!check_subcommand(call) || !begin_answer(call))
        return false;
    bool has_succeeded = call->command->run(call);
    return judge_reads(call, has_succeeded) && finish_answer(call);
}

static const char *escaped(rm_arena *arena, const char *message) {
    output line = {.arena = arena};
    text(&line, "%s", message);
    return output_string(&line);
}

// Returns the error, or null.
static const char *run_guarded(invocation *call) {
    if (setjmp(*call->arena->on_exhaustion)) {
        call->is_out_of_memory = true;
        return "out of memory";
    }
    return run(call) ? NULL : escaped(call->arena, call->error);
}

void plugin_run_command(size_t index, bridge *lldb, char **words) {
    session without_target = {0};
    session *session = begin_session(lldb, &without_target);
    if (!session) {
        bridge_finish(lldb, "out of memory");
        return;
    }
    rm_arena arena = {.on_exhaustion = &session->on_exhaustion};
    invocation call = {.command = commands[index],
                       .lldb = lldb,
                       .arena = &arena,
                       .session = session,
                       .words = words};
    const char *error = run_guarded(&call);
    end_monitor(&call);
    if (!error && call.late_error)
        bridge_finish_as_failed(lldb, call.late_error);
    else
        bridge_finish(lldb, error);
    discard_files(&call);
    if (call.is_out_of_memory || call.has_lost_target || have_reads_failed(&call))
        recover_session(&call);
    rm_arena_clear(&arena);
    clear_session(&without_target);
}
