// The variables of Swift's own LLDB. It is asked only where one is and what its type is called:
// most other questions make it load Swift's compiler, which takes long in a real program.
#pragma once

#include "plugin/lldb_bridge/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// Other LLDBs tell that a frame is Swift's, but have none of its variables.
bool bridge_knows_swift(bridge *lldb);

typedef struct bridge_swift_variable {
    const char *problem;      // why LLDB has no value for it, or null
    const char *mangled_type; // "$s3App4UserCSgXwD"; null when LLDB does not tell
    bool is_global;

    // It is at `address`, or else it is a constant or in registers.
    bool is_in_memory;
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
} bridge_swift_variable;

// False for a value of another language.
bool bridge_describe_swift(bridge *lldb, bridge_value value, bridge_swift_variable *variable);

typedef struct bridge_swift_global {
    bridge_value value;
    const char *symbol; // "App.shared : App.User" or "static App.Cache.shared : App.Cache"; or null
    bool is_in_own_file; // in that of the frame
} bridge_swift_global;

// The globals and static properties that have this name, in turn from 0. False past the last.
bool bridge_find_swift_global(bridge *lldb, const char *name, uint32_t index,
                              bridge_swift_global *global);

#ifdef __cplusplus
}
#endif
