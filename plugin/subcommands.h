// A command such as `isa trace`, whose first operand says what to do.
#pragma once

#include "plugin/command.h"

// The one that has this name, or null.
const subcommand *find_subcommand(const command *command, const char *name);
bool subcommand_takes(const subcommand *sub, const char *flag);
// Fails if the command needs a subcommand and has none, or has a flag that goes with another.
bool check_subcommand(invocation *call);
