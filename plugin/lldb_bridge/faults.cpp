#include "plugin/lldb_bridge/faults.h"

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBThread.h>
#include <lldb/API/SBUnixSignals.h>

bool bridge_thread_stop_at(bridge *lldb, size_t index, bridge_thread_stop *stop) {
    lldb::SBThread thread = lldb->process.GetThreadAtIndex(index);
    lldb::StopReason reason = thread.GetStopReason();
    *stop = {thread.GetIndexID(), reason > lldb::eStopReasonNone, nullptr, nullptr};
    if (reason == lldb::eStopReasonSignal) {
        auto number = static_cast<int32_t>(thread.GetStopReasonDataAtIndex(0));
        stop->signal = lldb->keep(lldb->process.GetUnixSignals().GetSignalAsCString(number));
    } else if (reason == lldb::eStopReasonException) {
        char description[128] = "";
        thread.GetStopDescription(description, sizeof description);
        stop->exception = lldb->keep(description);
    }
    return thread.IsValid();
}
