// Which code a message would run.
#pragma once

#include "runtime_model/objc/interface/cache_entries.h"
#include "runtime_model/objc/interface/method_search.h"

// What the runtime tries, in this order, when no class has the method.
typedef enum rm_fallback {
    RM_RESOLVER,           // +resolveInstanceMethod: or +resolveClassMethod:
    RM_FORWARDING_TARGET,  // forwardingTargetForSelector:
    RM_FORWARD_INVOCATION, // forwardInvocation:
    RM_FALLBACK_COUNT
} rm_fallback;

typedef struct rm_method_report {
    const rm_class *start; // the receiver's class, so a metaclass for a class method
    const char *selector;

    rm_definitions definitions; // the one that was found, then those that it overrides
    // What would run: that of the first definition, unless the cache has another. 0 for none.
    uint64_t imp;
    const char *function; // at `imp`, or null
    const char *location; // in its place: "Shop+0x1a40"; or null
    const char *image;    // that has `imp`, or null
    rm_source_line line;
    bool is_forwarded; // `imp` only starts to forward the message

    const char *cache_problem; // why the cache does not tell, or null
    uint64_t cached_imp;       // 0 when the selector is not cached

    const char *problem;      // why a definition may be missing, or null
    bool may_miss_categories; // as in rm_method_search
    bool may_miss_swizzle;    // the method is small, and its IMP may have been replaced
    bool is_order_assumed;    // it is one of several in categories that wait in different images

    // Only where there is no method, or where it forwards. Each is null unless the program has its
    // own: NSObject's do nothing for a message.
    const rm_definition *fallbacks[RM_FALLBACK_COUNT];
    const char *fallback_problem; // why one may be missing, or null

    // Only where there is no method.
    rm_selector_names selectors;   // of all the methods that there are
    const rm_definition *opposite; // the class method of this name, or the instance method; or null
} rm_method_report;

// For a message to an instance of `cls` or, with `is_to_class`, to the class itself. The instance
// of a metaclass is its class.
bool rm_report_method(rm_request *request, const rm_class *cls, bool is_to_class,
                      const char *selector, rm_method_report *report);
