// Notices when LLDB writes to a process's memory. C++ only.
#pragma once

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBCommandInterpreter.h>

// No call tells of a write. But a value keeps its summary only until the process runs or its memory
// is written, so one whose summary is a serial number does.
class write_detector {
  public:
    // Whether either has happened since the last call. True also when LLDB cannot tell.
    bool has_changed(bridge *lldb);

  private:
    lldb::SBValue value;
    std::string serial;
};

// The detector cannot tell a write from a resume that follows it, so the `memory write` commands
// are counted too, over all debuggers.
void count_write_commands(lldb::SBCommandInterpreter &interpreter);
unsigned write_commands_so_far();
