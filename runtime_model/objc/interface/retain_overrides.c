#include "runtime_model/objc/interface/retain_overrides.h"

#include "runtime_model/objc/abi/locks.h"
#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/interface/methods.h"

#include <string.h>

// With those of categories and those added at run time, in the order that the runtime searches.
static bool read_all_methods(rm_method_reader *reader, const rm_class *cls, rm_methods *methods) {
    rm_lists lists;
    bool is_whole = rm_find_lists(reader->request, cls, RM_METHODS, &lists);
    for (size_t i = 0; is_whole && i < lists.addresses.count; i++)
        is_whole = rm_read_methods(reader, lists.addresses.items[i], methods);
    return is_whole;
}

static const rm_method *find_method(const rm_methods *methods, const char *selector) {
    for (size_t i = 0; i < methods->count; i++)
        if (strcmp(methods->items[i].selector, selector) == 0)
            return &methods->items[i];
    return NULL;
}

// Besides retain and release, an override of any of these clears the default retain/release bit.
static bool overrides_related_selector(const rm_methods *methods) {
    static const char *const selectors[] = {"allowsWeakReference", "retainWeakReference",
                                            "autorelease",         "retainCount",
                                            "_tryRetain",          "_isDeallocating"};
    for (size_t i = 0; i < RM_COUNT_OF(selectors); i++)
        if (find_method(methods, selectors[i]))
            return true;
    return false;
}

// Whether the class inherits both methods, or has the implementations that libobjc came with.
static bool adds_no_override(rm_request *request, const rm_class *cls) {
    static const struct {
        const char *selector, *symbol;
    } originals[] = {{"retain", "-[NSObject retain]"}, {"release", "-[NSObject release]"}};
    rm_member_budget budget = {0};
    rm_method_reader reader = {.request = request, .budget = &budget};
    rm_methods methods = {0};
    if (!rm_check_classes_unlocked(request) || !read_all_methods(&reader, cls, &methods))
        return false;
    for (size_t i = 0; i < RM_COUNT_OF(originals); i++) {
        const rm_method *method = find_method(&methods, originals[i].selector);
        if (!method && cls->superclass)
            continue;
        uint64_t original = rm_symbol(request, originals[i].symbol);
        if (!method || !original || method->imp != original || reader.may_miss_swizzles)
            return false;
    }
    // If the bit is lost at this class, one of its methods must explain why. Otherwise the runtime
    // has seen an override that these lists do not show.
    return !cls->superclass || !rm_has_default_rr(request, cls->superclass) ||
           overrides_related_selector(&methods);
}

static bool has_default_retain_and_release(rm_request *request, const rm_class *cls) {
    // The categories of an unrealized class are not in its lists yet.
    if (!cls->is_realized || cls->is_metaclass)
        return false;
    // Superclasses first: if one overrides retain, this class's lists need not be read.
    if (cls->superclass && !rm_is_counted_by_runtime(request, cls->superclass))
        return false;
    return adds_no_override(request, cls);
}

bool rm_is_counted_by_runtime(rm_request *request, const rm_class *cls) {
    if (rm_has_default_rr(request, cls))
        return true;
    rm_class_memos *memos = rm_memos_of(cls);
    uint64_t now = request->process->snapshot.serial + 1;
    if (memos->overrides_examined_at != now) {
        size_t failures = request->reads.failures;
        memos->is_counted_by_runtime = has_default_retain_and_release(request, cls);
        // An answer that a failed read may have changed is not kept.
        memos->overrides_examined_at = request->reads.failures == failures ? now : 0;
    }
    return memos->is_counted_by_runtime;
}
