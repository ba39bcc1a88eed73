// The run is synchronous, as LLDB 14's own step over a watchpoint is. So no stop of any kind can
// give the user a prompt while threads are suspended. A detach has to wait for LLDB's API lock, and
// between two calls it is harmless: suspension exists only in LLDB, which also lifts breakpoints.
#include "plugin/lldb_bridge/solo_run.h"

#include "plugin/lldb_bridge/exit_breakpoints.h"

#include <lldb/API/SBThread.h>
#include <lldb/API/SBWatchpoint.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

namespace {

// A turn takes microseconds. This is for a signal handler that waits for a suspended thread, or a
// breakpoint that does not fire, and is long enough for a slow link on a loaded machine.
constexpr std::chrono::seconds TIME_LIMIT{5};

// Interrupts the process, unless it is called off in time.
class Watchdog {
  public:
    explicit Watchdog(lldb::SBProcess process)
        : thread([this, process]() mutable {
              std::unique_lock<std::mutex> lock(mutex);
              while (!changed.wait_for(lock, TIME_LIMIT, [this] { return is_called_off; })) {
                  has_fired = true;
                  process.SendAsyncInterrupt();
              }
          }) {
    }

    // Returns whether it has fired.
    bool call_off() {
        {
            std::lock_guard<std::mutex> lock(mutex);
            is_called_off = true;
        }
        changed.notify_one();
        thread.join();
        return has_fired;
    }

  private:
    std::mutex mutex;
    std::condition_variable changed;
    bool is_called_off = false, has_fired = false;
    std::thread thread; // last, since it uses the rest
};

std::set<lldb::tid_t> thread_ids(lldb::SBProcess &process) {
    std::set<lldb::tid_t> ids;
    for (uint32_t i = 0; i < process.GetNumThreads(); i++)
        ids.insert(process.GetThreadAtIndex(i).GetThreadID());
    return ids;
}

// Leaves out those that the user has suspended, which must stay so.
std::vector<lldb::SBThread> suspend_others(lldb::SBProcess &process, lldb::SBThread &runner) {
    std::vector<lldb::SBThread> suspended;
    for (uint32_t i = 0; i < process.GetNumThreads(); i++) {
        lldb::SBThread other = process.GetThreadAtIndex(i);
        if (other != runner && !other.IsSuspended() && other.Suspend())
            suspended.push_back(other);
    }
    return suspended;
}

// LLDB would run the user's stop hooks at the run's end. The API does not list them, so this reads
// LLDB's text. Returns their numbers, each after a space.
std::string enabled_stop_hooks(bridge *lldb) {
    const char *const heading = "Hook: ", *const enabled = "\n  State: enabled";
    const char *list = run_in_own_target(lldb, "target stop-hook list");
    std::string numbers;
    for (const char *at = strstr(list, heading); at; at = strstr(at + 1, heading)) {
        const char *number = at + strlen(heading);
        size_t length = strspn(number, "0123456789");
        if (strncmp(number + length, enabled, strlen(enabled)) == 0)
            numbers += " " + std::string(number, length);
    }
    return numbers;
}

// Returns when the process has stopped again. False if it did not resume.
bool continue_unseen(bridge *lldb) {
    std::string hooks = enabled_stop_hooks(lldb);
    if (!hooks.empty())
        run_in_own_target(lldb, "target stop-hook disable" + hooks);
    lldb::SBThread selected = lldb->process.GetSelectedThread();
    uint32_t stop_id = lldb->process.GetStopID(true);
    bool was_async = lldb->debugger.GetAsync();
    lldb->debugger.SetAsync(false);
    lldb->process.Continue();
    lldb->debugger.SetAsync(was_async);
    lldb->process.SetSelectedThread(selected);
    if (!hooks.empty())
        run_in_own_target(lldb, "target stop-hook enable" + hooks);
    return lldb->process.GetStopID(true) != stop_id;
}

bool is_only_at_exit(lldb::SBThread &thread, const std::vector<lldb::SBBreakpoint> &exits) {
    if (thread.GetStopReason() != lldb::eStopReasonBreakpoint)
        return false;
    // The data are pairs of a breakpoint and a location.
    for (uint32_t i = 0; i < thread.GetStopReasonDataCount(); i += 2) {
        auto id = static_cast<lldb::break_id_t>(thread.GetStopReasonDataAtIndex(i));
        auto has_id = [id](const lldb::SBBreakpoint &exit) { return exit.GetID() == id; };
        if (id > 0 && std::none_of(exits.begin(), exits.end(), has_id))
            return false;
    }
    return true;
}

bridge_solo_result run_to_exit(bridge *lldb, lldb::SBThread &thread,
                               const std::vector<lldb::SBBreakpoint> &exits) {
    std::set<lldb::tid_t> before = thread_ids(lldb->process);
    Watchdog watchdog(lldb->process);
    bool has_run = continue_unseen(lldb);
    bool is_late = watchdog.call_off();
    if (!has_run)
        return {BRIDGE_SOLO_NOT_RESUMED, nullptr, false};
    bool has_new_threads = thread_ids(lldb->process) != before;
    if (is_only_at_exit(thread, exits))
        return {BRIDGE_SOLO_ARRIVED, nullptr, has_new_threads};
    char description[128] = "";
    thread.GetStopDescription(description, sizeof description);
    return {is_late ? BRIDGE_SOLO_TIMED_OUT : BRIDGE_SOLO_DIVERTED,
            lldb->keep(description[0] ? description : "interrupted"), has_new_threads};
}

} // namespace

bridge_solo_result bridge_run_alone(bridge *lldb, uint32_t thread_number, int32_t watchpoint,
                                    const uint64_t *exits, size_t exit_count) {
    bridge_solo_result result = {BRIDGE_SOLO_NO_BREAKPOINTS, nullptr, false};
    std::vector<lldb::SBBreakpoint> breakpoints;
    if (enable_exit_breakpoints(lldb, exits, exit_count, breakpoints)) {
        lldb::SBThread thread = lldb->process.GetThreadByIndexID(thread_number);
        std::vector<lldb::SBThread> suspended = suspend_others(lldb->process, thread);
        lldb::SBWatchpoint watched = lldb->target.FindWatchpointByID(watchpoint);
        watched.SetEnabled(false);
        result = run_to_exit(lldb, thread, breakpoints);
        watched.SetEnabled(true);
        for (lldb::SBThread &other : suspended)
            other.Resume();
    }
    for (lldb::SBBreakpoint &breakpoint : breakpoints)
        breakpoint.SetEnabled(false);
    return result;
}
