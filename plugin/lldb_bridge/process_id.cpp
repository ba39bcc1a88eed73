// LLDB's number for a process stays the same across an exec, and so may every address. But LLDB
// announces that it unloads the executable, and a listener keeps that news until we ask for it.
#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBBroadcaster.h>
#include <lldb/API/SBEvent.h>
#include <lldb/API/SBListener.h>
#include <lldb/API/SBModule.h>

#include <list>
#include <mutex>

namespace {

// LLDB counts processes from 1, so the count of execs fits above its number.
const uint32_t ONE_EXEC = 1U << 20;

struct known_process {
    lldb::SBProcess process;
    lldb::SBListener listener;
    lldb::SBFileSpec executable;
    uint32_t id;
};

bool unloads(const lldb::SBEvent &event, const lldb::SBFileSpec &file) {
    for (uint32_t i = 0; i < lldb::SBTarget::GetNumModulesFromEvent(event); i++)
        if (lldb::SBTarget::GetModuleAtIndexFromEvent(i, event).GetFileSpec() == file)
            return true;
    return false;
}

known_process &find_or_add(std::list<known_process> &processes, bridge *lldb) {
    uint32_t number = lldb->process.GetUniqueID();
    for (known_process &known : processes)
        if (known.process.GetUniqueID() == number)
            return known;
    lldb::SBListener listener("isa.exec");
    lldb->target.GetBroadcaster().AddListener(listener,
                                              lldb::SBTarget::eBroadcastBitModulesUnloaded);
    processes.push_back({lldb->process, listener, lldb->target.GetExecutable(), number});
    return processes.back();
}

} // namespace

uint32_t bridge_process_id(bridge *lldb) {
    // Never destroyed: LLDB is gone by the time that static objects are.
    static auto &processes = *new std::list<known_process>;
    static std::mutex mutex;
    std::lock_guard<std::mutex> guard(mutex);
    if (!lldb->process.IsValid())
        return 0;
    processes.remove_if([](const known_process &known) { return !known.process.IsValid(); });
    known_process &known = find_or_add(processes, lldb);
    bool has_execed = false;
    lldb::SBEvent event;
    while (known.listener.GetNextEvent(event))
        has_execed |= unloads(event, known.executable);
    if (has_execed)
        known.id += ONE_EXEC;
    known.executable = lldb->target.GetExecutable();
    return known.id;
}
