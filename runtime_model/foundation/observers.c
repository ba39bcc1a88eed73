// The class is NSNotificationReceiver in swift-corelibs-foundation's NSNotification.swift, and
// __NSObserver in the published ivar lists of Apple's Foundation. Each describes its own ivars.
#include "runtime_model/foundation/observers.h"

static bool is_observer(const rm_class *cls) {
    // It is private, so other words may come between its module and its name.
    const char *last_dot = strrchr(cls->name, '.');
    return last_dot ? strcmp(last_dot, ".NSNotificationReceiver") == 0
                    : strcmp(cls->name, "__NSObserver") == 0;
}

rm_teardown rm_teardown_of_ivar(rm_request *request, const rm_ivar *ivar) {
    bool is_block = strcmp(ivar->name + (ivar->name[0] == '_'), "block") == 0;
    return is_block && ivar->owner && is_observer(ivar->owner) &&
                   rm_is_system_class(request, ivar->owner)
               ? RM_REMOVE_OBSERVER
               : RM_NO_TEARDOWN;
}
