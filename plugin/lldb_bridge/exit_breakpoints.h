// The breakpoints that end a thread's solo run. C++ only.
//
// The API makes no internal breakpoints, and each new one takes a number from the user's. So they
// are kept, disabled, between runs, under a name that hides them from `breakpoint list`.
#pragma once

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBBreakpoint.h>

// Puts a hardware breakpoint on each address. False if the debug registers run out. Either way, the
// caller disables those in `enabled`.
bool enable_exit_breakpoints(bridge *lldb, const uint64_t *addresses, size_t count,
                             std::vector<lldb::SBBreakpoint> &enabled);
void delete_exit_breakpoints(bridge *lldb);

// The output of a command for the bridge's target, which at a hit may not be the selected one.
const char *run_in_own_target(bridge *lldb, const std::string &command);
