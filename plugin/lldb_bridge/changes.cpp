// What has happened to a process between two commands. Asking costs no round trip.
#include "plugin/lldb_bridge/write_detector.h"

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
    // It keeps LLDB's news of images until we ask for it.
    lldb::SBListener listener{"isa.images"};
    lldb::SBFileSpec executable;
    uint32_t lldb_id = 0, id = 0;
    bool is_core = false;

    uint32_t stop_id = 0;
    unsigned write_commands = 0;
    write_detector detector;
    bridge_changes changes = {};
};

bool unloads(const lldb::SBEvent &event, const lldb::SBFileSpec &file) {
    for (uint32_t i = 0; i < lldb::SBTarget::GetNumModulesFromEvent(event); i++)
        if (lldb::SBTarget::GetModuleAtIndexFromEvent(i, event).GetFileSpec() == file)
            return true;
    return false;
}

// LLDB's number for a process stays the same across an exec, and so may every address. But LLDB
// announces that it unloads the executable.
void take_events(bridge *lldb, known_process &known) {
    bool has_events = false, has_execed = false;
    lldb::SBEvent event;
    // On an empty queue GetNextEvent sleeps for the timer's slack, some 50 µs.
    while (known.listener.PeekAtNextEvent(event) && known.listener.GetNextEvent(event)) {
        has_events = true;
        if (event.GetType() == lldb::SBTarget::eBroadcastBitModulesUnloaded) {
            known.changes.has_unloaded_images = true;
            has_execed |= unloads(event, known.executable);
        } else {
            known.changes.has_loaded_images = true;
        }
    }
    if (has_execed)
        known.id += ONE_EXEC;
    if (has_events)
        known.executable = lldb->target.GetExecutable();
}

void begin_watching(bridge *lldb, known_process &known) {
    known.process = lldb->process;
    known.executable = lldb->target.GetExecutable();
    known.id = known.lldb_id = lldb->process.GetUniqueID();
    known.is_core = bridge_is_core(lldb);
    lldb->target.GetBroadcaster().AddListener(known.listener,
                                              lldb::SBTarget::eBroadcastBitModulesLoaded |
                                                  lldb::SBTarget::eBroadcastBitModulesUnloaded |
                                                  lldb::SBTarget::eBroadcastBitSymbolsLoaded);
}

// Calls `use` with what is known of the selected process, which is valid.
template <typename Use> void with_known_process(bridge *lldb, Use use) {
    // Never destroyed: LLDB is gone by the time that static objects are.
    static auto &processes = *new std::list<known_process>;
    static std::mutex mutex;
    std::lock_guard<std::mutex> guard(mutex);
    processes.remove_if([](const known_process &known) { return !known.process.IsValid(); });
    known_process *found = nullptr;
    uint32_t lldb_id = lldb->process.GetUniqueID();
    for (known_process &known : processes)
        if (known.lldb_id == lldb_id)
            found = &known;
    if (!found) {
        found = &processes.emplace_back();
        begin_watching(lldb, *found);
    }
    take_events(lldb, *found);
    use(*found);
}

void look_for_writes(bridge *lldb, known_process &known) {
    uint32_t stop_id = lldb->process.GetStopID(true);
    unsigned write_commands = write_commands_so_far();
    bool has_changed = known.detector.has_changed(lldb);
    known.changes.has_run = stop_id != known.stop_id;
    known.changes.was_written = has_changed && !known.changes.has_run;
    known.changes.was_written_by_user = write_commands != known.write_commands;
    known.stop_id = stop_id;
    known.write_commands = write_commands;
}

} // namespace

uint32_t bridge_process_id(bridge *lldb) {
    uint32_t id = 0;
    if (lldb->process.IsValid())
        with_known_process(lldb, [&](known_process &known) { id = known.id; });
    return id;
}

bridge_changes bridge_take_changes(bridge *lldb) {
    bridge_changes changes = {};
    with_known_process(lldb, [&](known_process &known) {
        if (!known.is_core)
            look_for_writes(lldb, known);
        changes = known.changes;
        changes.process_id = known.id;
        known.changes = {};
    });
    return changes;
}
