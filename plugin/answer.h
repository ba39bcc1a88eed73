// The way from what a command printed to the user. An answer is its caveats, then the command's own
// text, then its notes; in JSON, one object. It goes to LLDB's console or to the --output file.
//
// A command's text is held back until the command has ended. That lets a caveat open the answer
// however late it was found, and no command has to print one itself.
#pragma once

#include "plugin/command.h"

// Before the command runs. It fails at once if the --output file cannot be written.
bool begin_answer(invocation *call);
// After the command has succeeded: delivers the answer, and puts every file in place.
bool finish_answer(invocation *call);
// After any command: removes what is left of files that were not put in place.
void discard_files(invocation *call);

// Null after `fail`. Call it before any long work, so that a refusal comes at once. The file
// appears only if the command succeeds.
output_file *open_file(invocation *call, const char *path, const file_kind *kind);
// The same for the file that a flag such as --dot names; `*file` is null without the flag.
bool open_file_option(invocation *call, const char *flag, const file_kind *kind,
                      output_file **file);

// Call it between the items of a JSON list that can be huge, so that no second copy builds up.
void flush_long_json(invocation *call);
