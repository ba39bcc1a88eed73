// Keeps the plugin's watchpoints from harming the program, or LLDB, when a session ends.
// C++ only: watchpoints.cpp calls these for each watchpoint that it sets or deletes.
#pragma once

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBWatchpoint.h>

void guard_watchpoint(bridge *lldb, const lldb::SBWatchpoint &watchpoint);
// Takes a guarded watchpoint out of the debug registers, even one that LLDB has lost track of.
void disarm_watchpoint(const lldb::SBWatchpoint &watchpoint);
// Forgets deleted watchpoints. After the last, undoes what guard_watchpoint changed in LLDB.
void prune_guards(bridge *lldb);
// The process with this unique ID, if it has a guarded watchpoint, even when its target is deleted.
lldb::SBProcess guarded_process(uint32_t process_id);
// Whether the process has called exec since this guarded watchpoint was set.
bool predates_exec(const lldb::SBWatchpoint &watchpoint);
