// What a command is, and what it has to work with while it runs.
#pragma once

#include "plugin/lldb_bridge/bridge.h"
#include "plugin/output/file.h"
#include "plugin/output/json.h"
#include "plugin/output/table.h"

#define MAX_NOTES 64

typedef struct invocation invocation;

typedef struct option {
    const char *name;       // "--depth"; null ends a list
    const char *value_name; // "N"; null for a plain flag
    const char *help;
} option;

// The `start` of `isa trace start`. It stays the first operand.
typedef struct subcommand {
    const char *name; // null ends a list
    const char *summary;
    const char *syntax, *details, *example; // null for one that is not meant to be typed
    const char *flags[8];                   // which of its command's options it takes
    bool repeats;                           // an empty line runs it again
    bool (*run)(invocation *call);          // its command's `run` calls it
} subcommand;

// commands/NAME.c defines `const command NAME_command`; the build lists them.
typedef struct command {
    const char *name, *summary, *syntax;
    const char *details;
    const char *example;
    const option *options;         // besides common_options; may be null
    const subcommand *subcommands; // may be null. They give the syntax
    bool takes_file;               // its operand is a file's name, which is kept as it was typed
    bool takes_selector;           // so a word such as -count is an operand, and not a flag
    // Computes its result, then prints it to `out`: as text, or with --json as the members of an
    // object that is already open. Returns false after `fail`.
    bool (*run)(invocation *call);
} command;

typedef struct given_option {
    const char *name, *value;
} given_option;

// See monitor.h. Times are in seconds.
typedef struct monitor {
    double started, next_report;
    double timeout; // 0 for none
    bool ignores_interrupts, has_status_line;
    const char *stop_reason; // "Ctrl-C" or "--timeout", once one has stopped the command
} monitor;

// A reason not to take an answer at face value.
typedef struct caveat {
    const char *line; // "partial answer: ..."
    int rank;         // the lowest comes first
} caveat;

struct invocation {
    const command *command;
    const subcommand *subcommand; // null for a command that has none
    bridge *lldb;
    rm_arena *arena; // freed when the command ends
    struct session *session;

    char **words; // as typed: they end with a null, or are null
    RM_ARRAY(given_option) options;
    RM_ARRAY(const char *) operands;
    bool json;
    rm_overrides overrides;
    const char *pasted_class; // "Person" when an object was named as <Person: 0x...>

    output out;
    RM_ARRAY(caveat) caveats;
    RM_ARRAY(const char *) notes;
    bool is_partial, is_guess, was_stopped;
    RM_ARRAY(output_file *) files; // all that the command writes
    output_file *answer_file;      // of --output, or null
    const char *error;
    const char *late_error; // see fail_after_answer

    monitor monitor;
    uint64_t last_read;   // an address that the target gave, or 0
    bool has_lost_target; // see reading.h
    bool is_out_of_memory;

    rm_target target;
    rm_request *request; // set by open_runtime
    rm_request attempt;  // what that points to; it has the reads of a call that failed too
};

// "dump" or "trace start".
const char *command_name(invocation *call);

// Sets the command's one line of error, and returns false. Its output is dropped.
bool fail(invocation *call, const char *format, ...) RM_PRINTF(2);
// The same for an answer that is bad news: it is delivered as usual, files too, and then the
// command fails. The message has no text from the target.
void fail_after_answer(invocation *call, const char *message);
// The words for what the model says that the user can do: "; pass --count-rule", or "".
const char *describe_remedy(invocation *call, rm_remedy remedy);
// Fails with the model's error.
bool fail_with_model(invocation *call);
// Adds a line to the notes that end the output, unless it is there already.
void note(invocation *call, const char *format, ...) RM_PRINTF(2);

// Each of these adds a caveat, which opens the answer whenever it is added; see answer.h.

// Something was cut short or could not be read. `reason` says what is missing.
void mark_partial(invocation *call, const char *reason);
// The same after Ctrl-C or --timeout. `progress` says how far the command got, and comes first.
void mark_stopped(invocation *call, const char *progress);
// The answer rests on something that was inferred or assumed, and not read.
void mark_guess(invocation *call, const char *reason);
// Nothing failed, but there are places where the command did not look.
void mark_limited(invocation *call, const char *reason);

// A string that lasts until the command ends.
#define FORMAT(call, ...) rm_format((call)->arena, __VA_ARGS__)
