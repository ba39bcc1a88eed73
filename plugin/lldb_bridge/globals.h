// What the debug info says of global variables.
#pragma once

#include "plugin/lldb_bridge/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

// Whether a word is declared as a void *: the one in a global at `address`, or with `field` the one
// that many bytes into what that points to. False without debug info, and for Core Foundation's
// references, which own what they point to by convention.
bool bridge_is_void_pointer(bridge *lldb, uint64_t address, const uint64_t *field);

#ifdef __cplusplus
}
#endif
