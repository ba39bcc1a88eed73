#include "plugin/lldb_bridge/values.h"

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBData.h>
#include <lldb/API/SBThread.h>

using lldb::eNoDynamicValues;

bool bridge_use_frame(bridge *lldb, uint32_t thread_number) {
    lldb::SBThread thread = thread_number ? lldb->process.GetThreadByIndexID(thread_number)
                                          : lldb->process.GetSelectedThread();
    lldb->frame = thread.GetSelectedFrame();
    return lldb->frame.IsValid();
}

bool bridge_frame_is_swift(bridge *lldb) {
    return lldb->frame.GuessLanguage() == lldb::eLanguageTypeSwift;
}

bridge_value bridge_local(bridge *lldb, const char *name) {
    return lldb->keep(lldb->frame.FindVariable(name, eNoDynamicValues));
}

bridge_value bridge_global(bridge *lldb, const char *name) {
    // The frame's own file comes first: other files may have a static of the same name.
    for (auto kind : {lldb::eValueTypeVariableStatic, lldb::eValueTypeVariableGlobal})
        if (bridge_value found = lldb->keep(lldb->frame.FindValue(name, kind, eNoDynamicValues)))
            return found;
    return lldb->keep(lldb->target.FindFirstGlobalVariable(name));
}

bridge_value bridge_register(bridge *lldb, const char *name) {
    return lldb->keep(lldb->frame.FindRegister(name));
}

bridge_value bridge_lldb_variable(bridge *lldb, const char *name) {
    return lldb->keep(lldb->frame.FindValue(name, lldb::eValueTypeConstResult, eNoDynamicValues));
}

// Completion gives names alone. Asking an SBValue for its name sizes its type, for which Swift's
// LLDB may load the compiler.
const char *bridge_variable_name(bridge *lldb, uint32_t index) {
    static const char line[] = "frame variable ";
    if (index == 0) {
        lldb->variable_names.Clear();
        lldb->debugger.GetCommandInterpreter().HandleCompletion(line, sizeof line - 1, 0, -1,
                                                                lldb->variable_names);
    }
    // The first is what all the rest start with.
    const char *name = lldb->variable_names.GetStringAtIndex(index + 1);
    return name ? lldb->keep(name) : nullptr;
}

bridge_value_info bridge_describe(bridge *lldb, bridge_value handle) {
    lldb::SBValue value = lldb->value(handle);
    uint32_t flags = value.GetType().GetCanonicalType().GetTypeFlags();
    return {lldb->keep(value.GetName()),
            lldb->keep(value.GetTypeName()),
            value.GetByteSize(),
            (flags & lldb::eTypeIsPointer) != 0,
            (flags & lldb::eTypeIsObjC) != 0,
            (flags & lldb::eTypeIsReference) != 0,
            (flags & lldb::eTypeIsInteger) != 0,
            (flags & lldb::eTypeIsArray) != 0,
            (flags & type_is_swift) != 0 && (flags & lldb::eTypeInstanceIsPointer) != 0};
}

bridge_value bridge_member(bridge *lldb, bridge_value value, const char *name) {
    return lldb->keep(lldb->value(value).GetChildMemberWithName(name, eNoDynamicValues));
}

bridge_value bridge_child(bridge *lldb, bridge_value value, uint32_t index, bool past_the_end) {
    return lldb->keep(lldb->value(value).GetChildAtIndex(index, eNoDynamicValues, past_the_end));
}

bridge_value bridge_dereference(bridge *lldb, bridge_value value) {
    return lldb->keep(lldb->value(value).Dereference());
}

const char *bridge_value_bits(bridge *lldb, bridge_value handle, uint64_t *bits) {
    lldb::SBValue value = lldb->value(handle);
    lldb::SBError error = value.GetError();
    if (error.Success())
        *bits = value.GetData().GetUnsignedInt64(error, 0);
    return error.Fail() ? lldb->keep(error.GetCString()) : nullptr;
}
