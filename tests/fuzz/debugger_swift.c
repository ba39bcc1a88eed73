// What the bridge tells of Swift's debug info.
#include "tests/fuzz/debugger.h"

bool bridge_has_parameter(bridge *lldb, uint64_t code, const char *name) {
    return lldb->quirks & QUIRK_SWIFT_FRAME;
}
