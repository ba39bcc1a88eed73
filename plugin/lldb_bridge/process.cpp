#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBMemoryRegionInfo.h>
#include <lldb/API/SBStringList.h>

#include <cstring>

bridge_state bridge_process_state(bridge *lldb) {
    switch (lldb->process.GetState()) {
    case lldb::eStateStopped:
    case lldb::eStateCrashed:
    case lldb::eStateSuspended:
        return BRIDGE_STOPPED;
    case lldb::eStateAttaching:
    case lldb::eStateLaunching:
    case lldb::eStateRunning:
    case lldb::eStateStepping:
        return BRIDGE_RUNNING;
    case lldb::eStateExited:
    case lldb::eStateDetached:
        return BRIDGE_EXITED;
    default:
        return lldb->target.IsValid() ? BRIDGE_NO_PROCESS : BRIDGE_NO_TARGET;
    }
}

const char *bridge_triple(bridge *lldb) {
    return lldb->keep(lldb->target.GetTriple());
}

unsigned bridge_pointer_size(bridge *lldb) {
    return lldb->target.GetAddressByteSize();
}

size_t bridge_read(bridge *lldb, uint64_t address, void *buffer, size_t size) {
    lldb::SBError error;
    return lldb->process.ReadMemory(address, buffer, size, error);
}

bool bridge_is_core(bridge *lldb) {
    const char *plugin = lldb->process.GetPluginName();
    return plugin && (strstr(plugin, "-core") || strcmp(plugin, "minidump") == 0);
}

size_t bridge_read_uncached(bridge *lldb, uint64_t address, void *buffer, size_t size) {
    const char *setting = "target.process.disable-memory-cache";
    const char *debugger = lldb->debugger.GetInstanceName();
    lldb::SBStringList before = lldb::SBDebugger::GetInternalVariableValue(setting, debugger);
    lldb::SBDebugger::SetInternalVariable(setting, "true", debugger);
    size_t got = bridge_read(lldb, address, buffer, size);
    lldb::SBDebugger::SetInternalVariable(setting, before.GetStringAtIndex(0), debugger);
    return got;
}

bool bridge_region(bridge *lldb, uint64_t address, rm_region *region) {
    lldb::SBMemoryRegionInfo info;
    if (lldb->process.GetMemoryRegionInfo(address, info).Fail())
        return false;
    *region = {{info.GetRegionBase(), info.GetRegionEnd() - info.GetRegionBase()},
               info.IsReadable(),
               info.IsWritable()};
    return true;
}
