// What the bridge tells of Swift's debug info. In a Swift frame each variable has a Swift type, and
// lies in the world's first object.
#include "tests/fuzz/debugger.h"

#include "plugin/lldb_bridge/swift_values.h"

bool bridge_has_parameter(bridge *lldb, uint64_t code, const char *name) {
    return bridge_frame_is_swift(lldb);
}

bool bridge_knows_swift(bridge *lldb) {
    return true;
}

bool bridge_describe_swift(bridge *lldb, bridge_value value, bridge_swift_variable *variable) {
    static const char *const types[] = {
        NULL,        "$s3App4NodeCD", "$s3App4NodeCSgXwD", "$syXlSgD", "$sypD",
        "$sSayypGD", "$sSDySSypGD",   "$sSi1a_yXltD",      "$sSSD",    "$sxD",
    };
    *variable = (bridge_swift_variable){.mangled_type = types[value % RM_COUNT_OF(types)],
                                        .is_in_memory = true,
                                        .address = lldb->world->self + sizeof(uint64_t)};
    return bridge_frame_is_swift(lldb);
}

bool bridge_find_swift_global(bridge *lldb, const char *name, uint32_t index,
                              bridge_swift_global *global) {
    static const char *const symbols[] = {NULL, "static App.(Cache in _5A).gShared : App.Node"};
    if (index >= RM_COUNT_OF(symbols))
        return false;
    *global = (bridge_swift_global){.value = bridge_global(lldb, name), .symbol = symbols[index]};
    return global->value != 0;
}
