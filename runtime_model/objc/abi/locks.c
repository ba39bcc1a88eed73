#include "runtime_model/objc/abi/locks.h"

#include "runtime_model/target/threads.h"

// A thread that changes a table is in the runtime's own code, or a few calls deep in malloc.
enum { FRAMES_SEARCHED = 16 };

// An os_unfair_lock is 0 when free.
static bool check_lock(rm_request *request, uint64_t lock, const char *what) {
    uint32_t owner;
    if (!rm_read_u32(request, lock, "a lock of the runtime", &owner))
        return false;
    if (owner)
        return rm_fail(request, RM_INVALID, lock,
                       "a stopped thread holds the lock of %s, which may be changing", what);
    return true;
}

static bool changes_associations(const char *function) {
    // The last is a prefix, since objc4 has spelt that name in two ways.
    static const char *const names[] = {"objc_setAssociatedObject", "objc_removeAssociatedObjects",
                                        "_object_set_associative_reference",
                                        "_object_remove_assoc"};
    for (size_t i = 0; function && i < RM_COUNT_OF(names); i++)
        if (strstr(function, names[i]))
            return true;
    return false;
}

static bool check_no_thread_changes_associations(rm_request *request) {
    rm_thread thread;
    rm_stack_frame frame;
    for (size_t i = 0; rm_thread_at(request, i, &thread); i++)
        for (uint32_t depth = 0; depth < FRAMES_SEARCHED; depth++) {
            if (!rm_frame_at(request, thread.number, depth, &frame))
                break;
            if (changes_associations(frame.function))
                return rm_fail(request, RM_INVALID, 0,
                               "thread %" PRIu32 " may hold the lock of the association table, "
                               "which may be changing",
                               thread.number);
        }
    return true;
}

bool rm_check_associations_unlocked(rm_request *request) {
    uint64_t lock = rm_symbol(request, "AssociationsManagerLock");
    return lock ? check_lock(request, lock, "the association table")
                : check_no_thread_changes_associations(request);
}

bool rm_check_classes_unlocked(rm_request *request) {
    uint64_t lock = rm_symbol(request, "runtimeLock");
    return !lock || check_lock(request, lock, "the classes' lists");
}
