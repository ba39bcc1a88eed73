// Two things go wrong when LLDB lets go of a process that has a watchpoint.
//
// Detaching. lldb-server leaves the debug registers set, so the program dies of SIGTRAP at its next
// hit. (Apple's debugserver clears them, in MachProcess::DoSIGSTOP.) The API announces no detach,
// and a command hook would miss SBProcess::Detach and SBDebugger::Destroy. But every detach logs a
// line after it has stopped the process and before it lets go, and a log's callback is synchronous.
//
// Stopping. Before LLDB detaches or kills, it interrupts the process and waits for the stop. If the
// process is already stopped at a hit that nobody will handle, each wait lasts the whole interrupt
// timeout. So LLDB's commands pause the program first, and the timeout is shortened for the API.
// `target delete` pauses it too, since LLDB can crash when a target is deleted during a hit.
#include "plugin/lldb_bridge/watchpoint_guard.h"

#include <lldb/API/SBBroadcaster.h>
#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBEvent.h>
#include <lldb/API/SBListener.h>
#include <lldb/API/SBModule.h>
#include <lldb/API/SBStringList.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace {

const char *const TIMEOUT_SETTING = "target.process.interrupt-timeout";
const char *const SHORT_TIMEOUT = "3"; // seconds; LLDB's default is 20
const std::chrono::milliseconds TIME_TO_FINISH_A_HIT(100);

struct Guard {
    lldb::SBWatchpoint watchpoint;
    lldb::SBDebugger debugger;
    lldb::SBProcess process;
    uint32_t process_id = 0;
    bool needs_detach_log = false;
    bool is_suspended = false; // disabled by us while some process detaches
    std::string users_timeout;

    lldb::SBModule executable;
    lldb::SBListener unloads{"isa.unloads"};
    bool predates_exec = false;
};

using Guards = std::vector<std::shared_ptr<Guard>>;

struct Registry {
    std::mutex mutex; // never held during a call that takes one of LLDB's locks
    Guards guards;
};

Registry &registry() {
    // Never destroyed: LLDB is gone by the time that static destructors run.
    static auto &instance = *new Registry;
    return instance;
}

Guards all_guards() {
    std::lock_guard<std::mutex> lock(registry().mutex);
    return registry().guards;
}

std::shared_ptr<Guard> find_guard(const lldb::SBWatchpoint &watchpoint) {
    for (const auto &guard : all_guards())
        if (guard->watchpoint == watchpoint)
            return guard;
    return nullptr;
}

std::shared_ptr<Guard> any_guard_of_process(uint32_t process_id) {
    for (const auto &guard : all_guards())
        if (guard->process_id == process_id)
            return guard;
    return nullptr;
}

bool is_alive(lldb::SBProcess &process) {
    lldb::StateType state = process.GetState();
    return state != lldb::eStateInvalid && state != lldb::eStateExited &&
           state != lldb::eStateDetached;
}

// At an exec LLDB unloads every module, and at no other time the executable.
bool has_seen_exec(Guard &guard) {
    lldb::SBEvent event;
    while (guard.unloads.PeekAtNextEvent(event) && guard.unloads.GetNextEvent(event))
        for (uint32_t i = 0; i < lldb::SBTarget::GetNumModulesFromEvent(event); i++)
            if (lldb::SBTarget::GetModuleAtIndexFromEvent(i, event) == guard.executable)
                guard.predates_exec = true;
    return guard.predates_exec;
}

// LLDB removes only a watchpoint that it believes to be enabled. It wrongly believes otherwise
// after an exec, and while another thread's request to enable it is on its way to the server.
void disarm(Guard &guard) {
    if (is_alive(guard.process))
        guard.watchpoint.SetEnabled(true);
    guard.watchpoint.SetEnabled(false);
}

bool is_detach_log_needed() {
    Guards guards = all_guards();
    return std::any_of(guards.begin(), guards.end(),
                       [](const auto &guard) { return guard->needs_detach_log; });
}

void forget(const std::shared_ptr<Guard> &guard) {
    {
        std::lock_guard<std::mutex> lock(registry().mutex);
        Guards &guards = registry().guards;
        guards.erase(std::remove(guards.begin(), guards.end(), guard), guards.end());
    }
    if (guard->needs_detach_log && !is_detach_log_needed()) {
        lldb::SBCommandReturnObject ignored;
        guard->debugger.GetCommandInterpreter().HandleCommand("log disable gdb-remote process",
                                                              ignored);
    }
}

// The log does not say which process is detaching. So all watchpoints are disabled for that moment
// and enabled again afterwards, which fails for the process that has gone.
void before_detach() {
    // LLDB's other threads may be in the middle of a hit, and nothing tells when they are done. One
    // would enable the watchpoint again. Another would resume the program, which fails the detach.
    std::this_thread::sleep_for(TIME_TO_FINISH_A_HIT);
    for (const auto &guard : all_guards()) {
        guard->is_suspended = guard->watchpoint.IsEnabled();
        disarm(*guard);
    }
}

void after_detach() {
    for (const auto &guard : all_guards())
        if (std::exchange(guard->is_suspended, false))
            guard->watchpoint.SetEnabled(true);
}

// LLDB can crash if it exits with the log still enabled, but it destroys every process before that.
void forget_destroyed_processes() {
    for (const auto &guard : all_guards())
        if (!guard->process.IsValid())
            forget(guard);
}

void on_log_line(const char *line, void * /*baton*/) {
    if (strstr(line, "::DoDetach(keep_stopped"))
        before_detach();
    else if (strstr(line, "::DoDetach() detach packet"))
        after_detach();
    else if (strstr(line, "::DoDestroy()"))
        forget_destroyed_processes();
}

// Logs are global, but the callback is a debugger's. A spare one leaves the host's callback alone.
void enable_detach_log() {
    lldb::SBDebugger spare = lldb::SBDebugger::Create(false, on_log_line, nullptr);
    const char *categories[] = {"process", nullptr};
    spare.EnableLog("gdb-remote", categories);
    lldb::SBDebugger::Destroy(spare);
}

// An interrupt is lost during a hit, so this repeats it until the process stays stopped.
void pause_process(lldb::SBProcess &process) {
    const int most_attempts = 2000;
    const int checks_to_be_sure = 50;
    int checks_while_stopped = 0;
    uint32_t last_stop = process.GetStopID();
    for (int i = 0; i < most_attempts && checks_while_stopped < checks_to_be_sure; i++) {
        bool is_running = lldb::SBDebugger::StateIsRunningState(process.GetState());
        uint32_t stop = process.GetStopID();
        if (is_running)
            process.SendAsyncInterrupt();
        checks_while_stopped = is_running || stop != last_stop ? 0 : checks_while_stopped + 1;
        last_stop = stop;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

bool pause_all(void * /*baton*/, const char ** /*words*/) {
    for (const auto &guard : all_guards())
        if (is_alive(guard->process))
            pause_process(guard->process);
    return false; // the command goes on
}

bool pause_selected(void * /*baton*/, const char ** /*words*/) {
    for (const auto &guard : all_guards())
        if (is_alive(guard->process) &&
            guard->debugger.GetSelectedTarget().GetProcess().GetUniqueID() == guard->process_id)
            pause_process(guard->process);
    return false;
}

// The setting belongs to the selected process, and ends with it.
std::string interrupt_timeout(bridge *lldb) {
    lldb::SBStringList value = lldb::SBDebugger::GetInternalVariableValue(
        TIMEOUT_SETTING, lldb->debugger.GetInstanceName());
    return value.GetSize() ? value.GetStringAtIndex(0) : "";
}

void set_interrupt_timeout(bridge *lldb, const char *seconds) {
    lldb::SBDebugger::SetInternalVariable(TIMEOUT_SETTING, seconds,
                                          lldb->debugger.GetInstanceName());
}

} // namespace

void guard_watchpoint(bridge *lldb, const lldb::SBWatchpoint &watchpoint) {
    auto guard = std::make_shared<Guard>();
    guard->watchpoint = watchpoint;
    guard->debugger = lldb->debugger;
    guard->process = lldb->process;
    guard->process_id = lldb->process.GetUniqueID();
    guard->needs_detach_log = !strstr(bridge_triple(lldb), "-apple-");
    guard->executable = lldb->target.FindModule(lldb->target.GetExecutable());
    guard->unloads.StartListeningForEvents(lldb->target.GetBroadcaster(),
                                           lldb::SBTarget::eBroadcastBitModulesUnloaded);
    std::shared_ptr<Guard> sibling = any_guard_of_process(guard->process_id);
    guard->users_timeout = sibling ? sibling->users_timeout : interrupt_timeout(lldb);
    set_interrupt_timeout(lldb, SHORT_TIMEOUT);
    lldb::SBCommandInterpreter interpreter = lldb->debugger.GetCommandInterpreter();
    for (const char *command : {"quit", "target delete"})
        interpreter.SetCommandOverrideCallback(command, pause_all, nullptr);
    for (const char *command : {"process detach", "process kill"})
        interpreter.SetCommandOverrideCallback(command, pause_selected, nullptr);
    if (guard->needs_detach_log)
        enable_detach_log();
    std::lock_guard<std::mutex> lock(registry().mutex);
    registry().guards.push_back(guard);
}

void disarm_watchpoint(const lldb::SBWatchpoint &watchpoint) {
    if (std::shared_ptr<Guard> guard = find_guard(watchpoint))
        disarm(*guard);
}

void prune_guards(bridge *lldb) {
    forget_destroyed_processes();
    uint32_t process_id = lldb->process.GetUniqueID();
    for (const auto &guard : all_guards()) {
        if (guard->process_id != process_id)
            continue;
        bool exists = lldb->target.FindWatchpointByID(guard->watchpoint.GetID()).IsValid();
        if (exists && is_alive(guard->process))
            continue;
        forget(guard);
        if (!any_guard_of_process(process_id) && interrupt_timeout(lldb) == SHORT_TIMEOUT)
            set_interrupt_timeout(lldb, guard->users_timeout.c_str());
    }
}

lldb::SBProcess guarded_process(uint32_t process_id) {
    std::shared_ptr<Guard> guard = any_guard_of_process(process_id);
    return guard ? guard->process : lldb::SBProcess();
}

bool predates_exec(const lldb::SBWatchpoint &watchpoint) {
    std::shared_ptr<Guard> guard = find_guard(watchpoint);
    return guard && has_seen_exec(*guard);
}
