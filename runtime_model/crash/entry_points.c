// From objc4's objc-msg-*.s, retain-release-helpers-arm64.s and NSObject.mm, and from Swift's
// HeapObject.cpp. CoreFoundation's two are as crash reports show them.
#include "runtime_model/crash/entry_points.h"

#include "runtime_model/machine/variants.h"

#include <fnmatch.h>
#include <stdlib.h>

#define TAKES(kind, name, argument) .function = (name), .action = (kind), .receiver = (argument)
#define MESSAGE(name) TAKES(RM_SENDING, name, RM_FIRST), .selector = RM_SECOND
// The first argument points to the result.
#define MESSAGE_WITH_RESULT(name) TAKES(RM_SENDING, name, RM_SECOND), .selector = RM_THIRD
#define SHORTCUT(name) TAKES(RM_SENDING, NULL, RM_FIRST), .fixed_selector = (name)

// The first pattern that matches counts. An entry with no `function` goes by its own symbol.
static const struct {
    const char *pattern;
    rm_entry_point entry;
} known[] = {
    {"objc_msgSendSuper*_stret", {MESSAGE_WITH_RESULT(NULL), .takes_super = true}},
    {"objc_msgSendSuper", {MESSAGE(NULL), .takes_super = true}},
    {"objc_msgSendSuper2", {MESSAGE(NULL), .takes_super = true}},
    {"objc_msgSend", {MESSAGE(NULL)}},
    {"objc_msgSend_fp*ret", {MESSAGE(NULL)}},
    {"objc_msgSend_stret", {MESSAGE_WITH_RESULT(NULL)}},
    {"_objc_msgSend_stret_uncached", {MESSAGE_WITH_RESULT("objc_msgSend_stret")}},
    {"_objc_msgSend*_uncached", {MESSAGE("objc_msgSend")}},
    {"_CF_forwarding_prep_0", {MESSAGE("objc_msgSend")}},
    {"__forwarding_prep_0___", {MESSAGE("objc_msgSend")}},
    {"_CF_forwarding_prep_1", {MESSAGE_WITH_RESULT("objc_msgSend_stret")}},
    {"__forwarding_prep_1___", {MESSAGE_WITH_RESULT("objc_msgSend_stret")}},
    {"objc_defaultForwardHandler(*",
     {TAKES(RM_NOT_RECOGNIZING, "objc_msgSend", RM_FIRST), .selector = RM_SECOND}},

    {"objc_opt_class", {SHORTCUT("class")}},
    {"objc_opt_self", {SHORTCUT("self")}},
    {"objc_opt_new", {SHORTCUT("new")}},
    {"objc_opt_isKindOfClass", {SHORTCUT("isKindOfClass:")}},
    {"objc_opt_respondsToSelector", {SHORTCUT("respondsToSelector:")}},
    {"objc_alloc", {SHORTCUT("alloc")}},

    // On arm64, objc_retain_x19 and its like take the object in that register.
    {"objc_retain_x0", {TAKES(RM_RETAINING, "objc_retain", RM_FIRST)}},
    {"objc_retain", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"objc_retain_x[1-9]*", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"objc_retainAutorelease*", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"objc_retain_full", {TAKES(RM_RETAINING, "objc_retain", RM_FIRST)}},
    {"objc_object::retain()", {TAKES(RM_RETAINING, "objc_retain", RM_FIRST)}},
    {"_objc_rootRetain", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"objc_release_x0", {TAKES(RM_RELEASING, "objc_release", RM_FIRST)}},
    {"objc_release", {TAKES(RM_RELEASING, NULL, RM_FIRST)}},
    {"objc_release_x[1-9]*", {TAKES(RM_RELEASING, NULL, RM_FIRST)}},
    {"objc_release_full", {TAKES(RM_RELEASING, "objc_release", RM_FIRST)}},
    {"objc_object::release()", {TAKES(RM_RELEASING, "objc_release", RM_FIRST)}},
    {"_objc_rootRelease", {TAKES(RM_RELEASING, NULL, RM_FIRST)}},
    {"objc_autorelease", {TAKES(RM_AUTORELEASING, NULL, RM_FIRST)}},
    {"objc_autoreleaseReturnValue", {TAKES(RM_AUTORELEASING, NULL, RM_FIRST)}},

    {"objc_storeStrong", {TAKES(RM_STORING, NULL, RM_NO_ARGUMENT)}},
    {"objc_storeWeak", {TAKES(RM_STORING_WEAK, NULL, RM_SECOND)}},
    {"objc_storeWeakOrNil", {TAKES(RM_STORING_WEAK, NULL, RM_SECOND)}},
    {"objc_initWeak", {TAKES(RM_STORING_WEAK, NULL, RM_SECOND)}},
    {"objc_initWeakOrNil", {TAKES(RM_STORING_WEAK, NULL, RM_SECOND)}},

    {"objc_autoreleasePoolPop", {TAKES(RM_DRAINING, NULL, RM_NO_ARGUMENT)}},
    {"*AutoreleasePoolPage::pop*", {TAKES(RM_DRAINING, "objc_autoreleasePoolPop", RM_NO_ARGUMENT)}},
    {"*AutoreleasePoolPage::releaseUntil*",
     {TAKES(RM_DRAINING, "objc_autoreleasePoolPop", RM_NO_ARGUMENT)}},

    {"swift_retain", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"swift_retain_n", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"swift_nonatomic_retain", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"swift_unknownObjectRetain", {TAKES(RM_RETAINING, NULL, RM_FIRST)}},
    {"_swift_retain_(*", {TAKES(RM_RETAINING, "swift_retain", RM_FIRST)}},
    {"swift_release", {TAKES(RM_RELEASING, NULL, RM_FIRST)}},
    {"swift_release_n", {TAKES(RM_RELEASING, NULL, RM_FIRST)}},
    {"swift_nonatomic_release", {TAKES(RM_RELEASING, NULL, RM_FIRST)}},
    {"swift_unknownObjectRelease", {TAKES(RM_RELEASING, NULL, RM_FIRST)}},
    {"_swift_release_(*", {TAKES(RM_RELEASING, "swift_release", RM_FIRST)}},
    {"_swift_release_dealloc", {TAKES(RM_RELEASING, "swift_release", RM_FIRST)}},
};

bool rm_find_entry_point(const rm_place *place, rm_entry_point *entry) {
    for (size_t i = 0; place->symbol && i < RM_COUNT_OF(known); i++) {
        if (fnmatch(known[i].pattern, place->symbol, 0) != 0)
            continue;
        *entry = known[i].entry;
        if (!entry->function)
            entry->function = place->symbol;
        unsigned own = rm_register_of_variant(place->symbol);
        entry->own_register = own == RM_ZERO_REGISTER ? 0 : (int)own;
        return true;
    }
    return false;
}
