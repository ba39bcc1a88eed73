#include "plugin/lldb_bridge/swift_values.h"

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBData.h>
#include <lldb/API/SBDeclaration.h>

#include <unistd.h>

bool bridge_knows_swift(bridge *lldb) {
    return strstr(lldb->debugger.GetVersionString(), "Swift") != nullptr;
}

// The kernel fails a write from a bad pointer, where reading it here would crash LLDB.
static bool is_mangled_name(const void *pointer) {
    int ends[2];
    if (!pointer || pipe(ends) != 0)
        return false;
    char start[2] = {};
    bool was_read = write(ends[1], pointer, sizeof start) == sizeof start &&
                    read(ends[0], start, sizeof start) == sizeof start;
    close(ends[0]);
    close(ends[1]);
    return was_read && start[0] == '$' && start[1] == 's';
}

// The API has no call for it, and a type's printed name leaves out even that it is weak. But to
// TypeSystemSwiftTypeRef, the opaque handle of a type is its mangled name.
static const char *mangled_type_of(lldb::SBValue value) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    const void *handle = value.GetOpaqueType();
#pragma GCC diagnostic pop
    return is_mangled_name(handle) ? static_cast<const char *>(handle) : nullptr;
}

// Without type aliases, which only debug info has. Only a value gives its type's handle.
static const char *canonical_type_of(bridge *lldb, lldb::SBValue value) {
    const uint64_t zero = 0;
    lldb::SBError error;
    lldb::SBData data;
    data.SetData(error, &zero, sizeof zero, lldb::eByteOrderLittle, sizeof zero);
    lldb::SBType type = value.GetType().GetCanonicalType();
    const char *name =
        mangled_type_of(as_stored(lldb->target.CreateValueFromData("canonical", data, type)));
    return name ? name : mangled_type_of(value);
}

static void copy_bytes(bridge *lldb, lldb::SBValue value, bridge_swift_variable *variable) {
    lldb::SBError error;
    lldb::SBData data = value.GetData();
    std::string &bytes = lldb->strings.emplace_front(data.GetByteSize(), '\0');
    variable->size = data.ReadRawData(error, 0, bytes.data(), bytes.size());
    variable->bytes = reinterpret_cast<const uint8_t *>(bytes.data());
}

bool bridge_describe_swift(bridge *lldb, bridge_value handle, bridge_swift_variable *variable) {
    lldb::SBValue value = lldb->value(handle);
    if (!(value.GetType().GetTypeFlags() & type_is_swift))
        return false;
    *variable = {};
    variable->mangled_type = canonical_type_of(lldb, value);
    variable->is_global = value.GetValueType() == lldb::eValueTypeVariableGlobal ||
                          value.GetValueType() == lldb::eValueTypeVariableStatic;
    variable->is_in_memory = is_in_memory(value);
    lldb::SBError error = value.GetError();
    if (variable->is_in_memory)
        variable->address = value.GetLoadAddress();
    else if (error.Fail())
        variable->problem = lldb->keep(error.GetCString());
    else
        copy_bytes(lldb, value, variable);
    return true;
}

bool bridge_find_swift_global(bridge *lldb, const char *name, uint32_t index,
                              bridge_swift_global *global) {
    if (index == 0)
        lldb->globals = lldb->target.FindGlobalVariables(name, UINT32_MAX);
    if (index >= lldb->globals.GetSize())
        return false;
    lldb::SBValue value = as_stored(lldb->globals.GetValueAtIndex(index));
    lldb::SBAddress address = lldb->target.ResolveLoadAddress(value.GetLoadAddress());
    *global = {lldb->keep(value), address.GetSymbol().GetName(),
               value.GetDeclaration().GetFileSpec() == lldb->frame.GetLineEntry().GetFileSpec()};
    return true;
}
