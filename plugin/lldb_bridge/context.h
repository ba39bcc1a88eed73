// What the C side holds as an opaque `bridge`. C++ only.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#include <lldb/API/SBCommandReturnObject.h>
#include <lldb/API/SBDebugger.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBModule.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBTarget.h>
#include <lldb/API/SBValue.h>

#include <forward_list>
#include <string>
#include <vector>

struct bridge {
    bridge(lldb::SBDebugger &debugger, lldb::SBCommandReturnObject &result)
        : debugger(debugger), result(result), target(debugger.GetSelectedTarget()),
          process(target.GetProcess()) {
    }

    // Keeps a string whose owner is about to go.
    const char *keep(const char *text) {
        return strings.emplace_front(text ? text : "").c_str();
    }

    lldb::SBDebugger &debugger;
    lldb::SBCommandReturnObject &result;
    lldb::SBTarget target;
    lldb::SBProcess process;
    lldb::SBFrame frame;
    lldb::SBModule module; // the last that was asked for
    size_t module_index = SIZE_MAX;
    std::vector<lldb::SBValue> values;
    std::forward_list<std::string> strings;
};
