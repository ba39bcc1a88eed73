#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBFile.h>

#include <cstring>
#include <list>
#include <mutex>

#include <unistd.h>

void **bridge_session(bridge *lldb) {
    // Never destroyed: LLDB is gone by the time that static destructors run.
    static auto &sessions = *new std::list<std::pair<lldb::SBTarget, void *>>;
    static auto &mutex = *new std::mutex;
    std::lock_guard<std::mutex> lock(mutex);
    void **found = nullptr;
    for (auto entry = sessions.begin(); entry != sessions.end();) {
        if (!entry->first.IsValid()) {
            plugin_end_session(entry->second);
            entry = sessions.erase(entry);
            continue;
        }
        if (entry->first == lldb->target)
            found = &entry->second;
        ++entry;
    }
    if (!found && lldb->target.IsValid())
        found = &sessions.emplace_back(lldb->target, nullptr).second;
    return found;
}

bool bridge_uses_color(bridge *lldb) {
    return lldb->debugger.GetUseColor();
}

size_t bridge_terminal_width(bridge *lldb) {
    return lldb->debugger.GetTerminalWidth();
}

bool bridge_was_interrupted(bridge *lldb) {
    return lldb->debugger.GetCommandInterpreter().WasInterrupted();
}

void bridge_print(bridge *lldb, const char *text, size_t length) {
    lldb->result.PutCString(text, static_cast<int>(length));
}

void bridge_finish(bridge *lldb, const char *error) {
    if (error) {
        lldb->result.Clear();
        lldb->result.SetError(error);
        lldb->result.SetStatus(lldb::eReturnStatusFailed);
    } else if (lldb->result.GetOutputSize() > 0) {
        lldb->result.SetStatus(lldb::eReturnStatusSuccessFinishResult);
    } else {
        lldb->result.SetStatus(lldb::eReturnStatusSuccessFinishNoResult);
    }
}

void bridge_finish_as_failed(bridge *lldb, const char *error) {
    lldb->result.SetError(error);
    lldb->result.SetStatus(lldb::eReturnStatusFailed);
}

const char *bridge_run(bridge *lldb, const char *command) {
    lldb::SBCommandReturnObject result;
    lldb->debugger.GetCommandInterpreter().HandleCommand(command, result);
    return result.Succeeded() ? lldb->keep(result.GetOutput()) : nullptr;
}

bool bridge_has_status_line(bridge *lldb) {
    FILE *file = lldb->debugger.GetErrorFileHandle();
    return file && isatty(fileno(file));
}

void bridge_print_status(bridge *lldb, const char *text) {
    lldb::SBFile file = lldb->debugger.GetErrorFile();
    size_t written = 0;
    file.Write(reinterpret_cast<const uint8_t *>(text), strlen(text), &written);
    file.Flush();
}
