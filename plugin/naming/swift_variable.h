// Where a path starts in a Swift frame.
#pragma once

#include "plugin/naming/operand.h"

// Makes an operand that is one of LLDB's Swift variables the model's value instead, and leaves any
// other alone. `kind` says how the variable holds the value that the operand is named for.
bool adopt_swift_variable(invocation *call, rm_swift_storage_kind kind, operand *root);

// The local that holds the value of `name`, which may be lazy or in a property wrapper; or 0.
bridge_value find_swift_local(invocation *call, const char *name, rm_swift_storage_kind *kind);
// The name of that value, given the local's.
const char *written_name(const char *local);

typedef struct swift_globals {
    bridge_value found;  // 0 unless one alone has the name
    size_t count;        // of those that have it
    const char *similar; // the full name of one whose last part is the same, or null
} swift_globals;

// `name` is "shared", "App.shared" or "Cache.shared". The frame's own file comes first.
swift_globals find_swift_globals(invocation *call, const char *name);
