#include "plugin/lldb_bridge/values.h"

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBData.h>
#include <lldb/API/SBThread.h>
#include <lldb/API/SBValueList.h>

using lldb::eNoDynamicValues;

static bridge_value keep(bridge *lldb, lldb::SBValue value) {
    if (!value.IsValid())
        return 0;
    value.SetPreferDynamicValue(eNoDynamicValues);
    value.SetPreferSyntheticValue(false);
    lldb->values.push_back(value);
    return lldb->values.size();
}

static lldb::SBValue value_of(bridge *lldb, bridge_value value) {
    return lldb->values[value - 1];
}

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
    return keep(lldb, lldb->frame.FindVariable(name, eNoDynamicValues));
}

bridge_value bridge_global(bridge *lldb, const char *name) {
    // The frame's own file comes first: other files may have a static of the same name.
    for (auto kind : {lldb::eValueTypeVariableStatic, lldb::eValueTypeVariableGlobal})
        if (bridge_value found = keep(lldb, lldb->frame.FindValue(name, kind, eNoDynamicValues)))
            return found;
    return keep(lldb, lldb->target.FindFirstGlobalVariable(name));
}

bridge_value bridge_register(bridge *lldb, const char *name) {
    return keep(lldb, lldb->frame.FindRegister(name));
}

bridge_value bridge_lldb_variable(bridge *lldb, const char *name) {
    return keep(lldb, lldb->frame.FindValue(name, lldb::eValueTypeConstResult, eNoDynamicValues));
}

const char *bridge_variable_name(bridge *lldb, uint32_t index) {
    lldb::SBValue variable =
        lldb->frame.GetVariables(true, true, true, true, eNoDynamicValues).GetValueAtIndex(index);
    variable.SetPreferSyntheticValue(false);
    return variable.GetName();
}

bridge_value_info bridge_describe(bridge *lldb, bridge_value handle) {
    lldb::SBValue value = value_of(lldb, handle);
    uint32_t flags = value.GetType().GetCanonicalType().GetTypeFlags();
    return {lldb->keep(value.GetName()),
            lldb->keep(value.GetTypeName()),
            value.GetByteSize(),
            (flags & lldb::eTypeIsPointer) != 0,
            (flags & lldb::eTypeIsObjC) != 0,
            (flags & lldb::eTypeIsReference) != 0,
            (flags & lldb::eTypeIsInteger) != 0,
            (flags & lldb::eTypeIsFloat) != 0,
            (flags & lldb::eTypeIsArray) != 0};
}

bridge_value bridge_member(bridge *lldb, bridge_value value, const char *name) {
    return keep(lldb, value_of(lldb, value).GetChildMemberWithName(name, eNoDynamicValues));
}

bridge_value bridge_child(bridge *lldb, bridge_value value, uint32_t index, bool past_the_end) {
    return keep(lldb, value_of(lldb, value).GetChildAtIndex(index, eNoDynamicValues, past_the_end));
}

bridge_value bridge_dereference(bridge *lldb, bridge_value value) {
    return keep(lldb, value_of(lldb, value).Dereference());
}

const char *bridge_value_bits(bridge *lldb, bridge_value handle, uint64_t *bits) {
    lldb::SBValue value = value_of(lldb, handle);
    lldb::SBError error = value.GetError();
    if (error.Success())
        *bits = value.GetData().GetUnsignedInt64(error, 0);
    return error.Fail() ? lldb->keep(error.GetCString()) : nullptr;
}
