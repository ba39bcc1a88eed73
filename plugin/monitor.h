// The user's hold on a long command: Ctrl-C, a time limit, and a line of progress.
#pragma once

#include "plugin/command.h"

// On a clock that only goes forward.
double seconds_now(void);

// Starts the command's clock.
rm_monitor begin_monitor(invocation *call);
// Erases the line of progress, if there is one.
void end_monitor(invocation *call);
