#include "plugin/command.h"

enum caveat_rank { STOPPED, PARTIAL, GUESS, LIMITED };

const char *command_name(invocation *call) {
    const char *name = call->command->name;
    return call->subcommand ? FORMAT(call, "%s %s", name, call->subcommand->name) : name;
}

bool fail(invocation *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    call->error = rm_vformat(call->arena, format, arguments);
    va_end(arguments);
    return false;
}

void fail_after_answer(invocation *call, const char *message) {
    call->late_error = message;
}

const char *describe_remedy(invocation *call, rm_remedy remedy) {
    switch (remedy) {
    case RM_GIVE_LAYOUT:
        return call->attempt.error.kind == RM_ABSENT
                   ? "; if it is there without symbols, pass --layout x86_64, arm64 or arm64e"
                   : "; pass --layout x86_64, arm64 or arm64e";
    case RM_DROP_LAYOUT:
        return "; drop --layout";
    case RM_GIVE_COUNT_RULE:
        return "; pass --count-rule";
    case RM_GIVE_RANGE:
        return "; give it with --range START-END";
    case RM_NARROW_RANGE:
        return "; narrow it with --range";
    case RM_WIDEN_ADDRESSES:
        return "; try `settings set target.process.virtual-addressable-bits 47`, or a newer LLDB";
    case RM_NO_REMEDY:
        break;
    }
    return "";
}

bool fail_with_model(invocation *call) {
    const rm_error *error = &call->attempt.error;
    return fail(call, "%s%s", error->message, describe_remedy(call, error->remedy));
}

void note(invocation *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = rm_vformat(call->arena, format, arguments);
    va_end(arguments);
    if (call->notes.count == MAX_NOTES)
        return;
    for (size_t i = 0; i < call->notes.count; i++)
        if (strcmp(call->notes.items[i], line) == 0)
            return;
    RM_PUSH(call->arena, call->notes,
            call->notes.count + 1 < MAX_NOTES ? line : "further notes are left out");
}

static void add_caveat(invocation *call, enum caveat_rank rank, const char *line) {
    for (size_t i = 0; i < call->caveats.count; i++)
        if (strcmp(call->caveats.items[i].line, line) == 0)
            return;
    if (call->caveats.count == MAX_NOTES) {
        note(call, "further caveats are left out");
        return;
    }
    caveat added = {line, (int)rank};
    RM_PUSH(call->arena, call->caveats, added);
    caveat *caveats = call->caveats.items;
    size_t place = call->caveats.count - 1;
    for (; place > 0 && caveats[place - 1].rank > added.rank; place--)
        caveats[place] = caveats[place - 1];
    caveats[place] = added;
}

void mark_partial(invocation *call, const char *reason) {
    call->is_partial = true;
    add_caveat(call, PARTIAL, FORMAT(call, "partial answer: %s", reason));
}

void mark_stopped(invocation *call, const char *progress) {
    call->is_partial = true;
    call->was_stopped = true;
    add_caveat(call, STOPPED, FORMAT(call, "partial answer: %s", progress));
}

void mark_guess(invocation *call, const char *reason) {
    call->is_guess = true;
    add_caveat(call, GUESS, FORMAT(call, "best guess: %s", reason));
}

void mark_limited(invocation *call, const char *reason) {
    add_caveat(call, LIMITED, FORMAT(call, "limited answer: %s", reason));
}
