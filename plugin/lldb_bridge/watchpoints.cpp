#include "plugin/lldb_bridge/watchpoints.h"

#include "plugin/lldb_bridge/exit_breakpoints.h"
#include "plugin/lldb_bridge/watchpoint_guard.h"

#include <lldb/API/SBBlock.h>
#include <lldb/API/SBFunction.h>
#include <lldb/API/SBLineEntry.h>
#include <lldb/API/SBStream.h>
#include <lldb/API/SBSymbol.h>
#include <lldb/API/SBThread.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

uint32_t bridge_process_number(bridge *lldb) {
    return lldb->process.GetUniqueID();
}

void bridge_use_process(bridge *lldb, uint32_t process_number) {
    for (uint32_t i = 0; i < lldb->debugger.GetNumTargets(); i++) {
        lldb::SBTarget target = lldb->debugger.GetTargetAtIndex(i);
        if (target.GetProcess().GetUniqueID() == process_number) {
            lldb->target = target;
            lldb->process = target.GetProcess();
        }
    }
}

uint32_t bridge_stop_id(bridge *lldb, bool counts_expressions) {
    return lldb->process.GetStopID(counts_expressions);
}

void bridge_continue(bridge *lldb) {
    lldb->process.Continue();
}

void bridge_step_instruction(bridge *lldb, uint32_t thread_number) {
    lldb->process.GetThreadByIndexID(thread_number).StepInstruction(false);
}

void bridge_interrupt_soon(uint32_t process_number) {
    std::thread([process = guarded_process(process_number)]() mutable {
        std::this_thread::sleep_for(std::chrono::microseconds(300));
        process.SendAsyncInterrupt();
    }).detach();
}

const char *bridge_watch(bridge *lldb, rm_range range, int32_t *id) {
    lldb::SBError error;
    lldb::SBWatchpoint watchpoint =
        lldb->target.WatchAddress(range.start, range.size, false, true, error);
    *id = watchpoint.GetID();
    if (!watchpoint.IsValid())
        return lldb->keep(error.GetCString());
    guard_watchpoint(lldb, watchpoint);
    return nullptr;
}

bool bridge_watchpoint_at(bridge *lldb, uint32_t index, bridge_watchpoint *watchpoint) {
    lldb::SBWatchpoint found = lldb->target.GetWatchpointAtIndex(index);
    rm_range range = {found.GetWatchAddress(), found.GetWatchSize()};
    *watchpoint = {found.GetID(), range, found.IsEnabled(), predates_exec(found)};
    return found.IsValid();
}

// The API does not tell a "modify" watchpoint from a "write" one, so this reads LLDB's text.
bool bridge_stops_only_on_change(bridge *lldb, int32_t id) {
    lldb::SBStream description;
    lldb->target.FindWatchpointByID(id).GetDescription(description, lldb::eDescriptionLevelBrief);
    return strstr(lldb->keep(description.GetData()), "type = m") != nullptr;
}

bool bridge_unwatch(bridge *lldb, int32_t id) {
    disarm_watchpoint(lldb->target.FindWatchpointByID(id));
    return lldb->target.DeleteWatchpoint(id);
}

void bridge_forget_ended_watchpoints(bridge *lldb) {
    prune_guards(lldb);
    delete_exit_breakpoints(lldb);
}

bool bridge_stop_at(bridge *lldb, uint32_t index, bridge_stop *stop) {
    lldb::SBThread thread = lldb->process.GetThreadAtIndex(index);
    *stop = {thread.GetIndexID(), BRIDGE_OTHER_REASON, 0};
    // A suspended thread keeps the reason of an earlier stop, which LLDB too passes over.
    switch (thread.IsSuspended() ? lldb::eStopReasonNone : thread.GetStopReason()) {
    case lldb::eStopReasonInvalid:
    case lldb::eStopReasonNone:
        stop->reason = BRIDGE_NO_REASON;
        break;
    case lldb::eStopReasonTrace:
        stop->reason = BRIDGE_SINGLE_STEP;
        break;
    case lldb::eStopReasonWatchpoint:
        stop->reason = BRIDGE_WATCHPOINT;
        stop->id = static_cast<int32_t>(thread.GetStopReasonDataAtIndex(0));
        break;
    case lldb::eStopReasonBreakpoint:
        stop->reason = BRIDGE_BREAKPOINT;
        for (uint32_t i = 0; i < thread.GetStopReasonDataCount(); i += 2)
            stop->id = std::max(stop->id, static_cast<int32_t>(thread.GetStopReasonDataAtIndex(i)));
        break;
    default:
        break;
    }
    return thread.IsValid();
}

bridge_frame bridge_use_top_frame(bridge *lldb, uint32_t thread_number) {
    lldb->frame = lldb->process.GetThreadByIndexID(thread_number).GetFrameAtIndex(0);
    return {lldb->frame.GetPC(), lldb->frame.GetSP(), lldb->frame.GetFP(), lldb->frame.GetCFA()};
}

size_t bridge_sources(bridge *lldb, uint64_t address, bridge_source *sources, size_t capacity) {
    lldb::SBAddress resolved = lldb->target.ResolveLoadAddress(address);
    lldb::SBLineEntry entry = resolved.GetLineEntry();
    bridge_source next = {nullptr, entry.GetFileSpec().GetFilename(), entry.GetLine()};
    size_t count = 0;
    for (lldb::SBBlock block = resolved.GetBlock().GetContainingInlinedBlock();
         block.IsValid() && count + 1 < capacity;
         block = block.GetParent().GetContainingInlinedBlock()) {
        sources[count++] = {block.GetInlinedName(), next.file, next.line};
        next = {nullptr, block.GetInlinedCallSiteFile().GetFilename(),
                block.GetInlinedCallSiteLine()};
    }
    lldb::SBFunction function = resolved.GetFunction();
    next.function = function.IsValid() ? function.GetName() : resolved.GetSymbol().GetName();
    sources[count++] = next;
    return count;
}
