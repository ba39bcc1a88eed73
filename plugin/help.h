// What LLDB's `help` and `apropos` show of a command.
#pragma once

#include "plugin/command.h"

void describe_command(const command *command, bridge_command *description);
// What may follow a command that has subcommands: each of those, and two common flags. False past
// the last.
bool describe_subcommand(const command *command, size_t index, bridge_command *description);

// Answers --help.
bool print_help(invocation *call);
