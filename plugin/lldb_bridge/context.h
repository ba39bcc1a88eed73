// What the C side holds as an opaque `bridge`. C++ only.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#include <lldb/API/SBCommandReturnObject.h>
#include <lldb/API/SBDebugger.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBModule.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBStringList.h>
#include <lldb/API/SBTarget.h>
#include <lldb/API/SBValue.h>
#include <lldb/API/SBValueList.h>

#include <cstring>
#include <forward_list>
#include <string>
#include <vector>

// Only the headers of Swift's LLDB have eTypeIsSwift.
constexpr uint32_t type_is_swift = 1U << 23;

// Dynamic types and synthetic children can each make LLDB run code in the target.
inline lldb::SBValue as_stored(lldb::SBValue value) {
    value.SetPreferDynamicValue(lldb::eNoDynamicValues);
    value.SetPreferSyntheticValue(false);
    return value;
}

// GetLoadAddress gives the value itself of one that is in a register.
inline bool is_in_memory(lldb::SBValue value) {
    const char *location = value.GetLocation();
    return location && strncmp(location, "0x", 2) == 0 &&
           value.GetLoadAddress() != LLDB_INVALID_ADDRESS;
}

struct bridge {
    bridge(lldb::SBDebugger &debugger, lldb::SBCommandReturnObject &result)
        : debugger(debugger), result(result), target(debugger.GetSelectedTarget()),
          process(target.GetProcess()) {
    }

    // Keeps a string whose owner is about to go.
    const char *keep(const char *text) {
        return strings.emplace_front(text ? text : "").c_str();
    }

    // Gives the C side a handle for the value, or 0 for one that is not valid.
    size_t keep(const lldb::SBValue &found) {
        if (!found)
            return 0;
        values.push_back(as_stored(found));
        return values.size();
    }

    lldb::SBValue value(size_t handle) {
        return values[handle - 1];
    }

    lldb::SBDebugger &debugger;
    lldb::SBCommandReturnObject &result;
    lldb::SBTarget target;
    lldb::SBProcess process;
    lldb::SBFrame frame;
    lldb::SBModule module; // the last that was asked for
    size_t module_index = SIZE_MAX;
    std::vector<lldb::SBValue> values;
    // The lists that the C side is going through.
    lldb::SBStringList variable_names;
    lldb::SBValueList globals;
    std::forward_list<std::string> strings;
};
