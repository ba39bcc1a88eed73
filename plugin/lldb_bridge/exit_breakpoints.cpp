#include "plugin/lldb_bridge/exit_breakpoints.h"

#include <lldb/API/SBBreakpointLocation.h>
#include <lldb/API/SBBreakpointName.h>

namespace {

const char *const NAME = "isa_trace";

lldb::SBBreakpoint find_kept(bridge *lldb, uint64_t address) {
    lldb::SBBreakpointList kept(lldb->target);
    lldb->target.FindBreakpointsByName(NAME, kept);
    for (size_t i = 0; i < kept.GetSize(); i++) {
        lldb::SBBreakpoint breakpoint = kept.GetBreakpointAtIndex(i);
        if (breakpoint.GetLocationAtIndex(0).GetLoadAddress() == address)
            return breakpoint;
    }
    return {};
}

// Only a command can ask for a hardware breakpoint. Any other kind would write to the program.
lldb::SBBreakpoint create(bridge *lldb, uint64_t address) {
    // Commands for all breakpoints, such as a bare `breakpoint enable`, then pass these over.
    lldb::SBBreakpointName name(lldb->target, NAME);
    name.SetAllowList(false);
    name.SetAllowDisable(false);
    name.SetAllowDelete(false);
    run_in_own_target(lldb, "breakpoint set --hardware --address " + std::to_string(address) +
                                " --breakpoint-name " + NAME);
    return find_kept(lldb, address);
}

} // namespace

bool enable_exit_breakpoints(bridge *lldb, const uint64_t *addresses, size_t count,
                             std::vector<lldb::SBBreakpoint> &enabled) {
    for (size_t i = 0; i < count; i++) {
        lldb::SBBreakpoint breakpoint = find_kept(lldb, addresses[i]);
        if (breakpoint.IsValid())
            breakpoint.SetEnabled(true);
        else
            breakpoint = create(lldb, addresses[i]);
        enabled.push_back(breakpoint);
        if (!breakpoint.GetLocationAtIndex(0).IsResolved())
            return false;
    }
    return true;
}

void delete_exit_breakpoints(bridge *lldb) {
    lldb::SBBreakpointList kept(lldb->target);
    lldb->target.FindBreakpointsByName(NAME, kept);
    for (size_t i = 0; i < kept.GetSize(); i++)
        lldb->target.BreakpointDelete(kept.GetBreakpointAtIndex(i).GetID());
    lldb->target.DeleteBreakpointName(NAME);
}

const char *run_in_own_target(bridge *lldb, const std::string &command) {
    lldb::SBTarget selected = lldb->debugger.GetSelectedTarget();
    lldb->debugger.SetSelectedTarget(lldb->target);
    const char *output = bridge_run(lldb, command.c_str());
    lldb->debugger.SetSelectedTarget(selected);
    return output ? output : "";
}
