#include "runtime_model/inspect/method_report.h"

#include "runtime_model/inspect/imp_name.h"
#include "runtime_model/objc/abi/locks.h"

// The searches of one report. Most reports need only the first.
typedef struct searches {
    rm_request *request;
    const rm_class *cls; // null where only its metaclass is known
    rm_swizzle_finder swizzles;
    rm_method_search own, opposite;
} searches;

static bool find_definitions(searches *s, rm_method_search *search, rm_selector *selector,
                             rm_definitions *definitions) {
    if (!rm_find_definitions(search, selector, definitions))
        return false;
    for (size_t i = 0; i < definitions->count; i++) {
        rm_definition *each = &definitions->items[i];
        rm_examine_imp(&s->swizzles, each->cls, each->category, &each->method);
    }
    return true;
}

// The system gives its root classes a version of each fallback, which declines.
static bool is_default_fallback(rm_request *request, const rm_definition *definition) {
    const char *name = definition->cls->name;
    if (strcmp(name, "NSObject") != 0 && strcmp(name, "NSProxy") != 0)
        return false;
    rm_place place;
    return rm_locate(request, definition->method.imp, &place) &&
           (rm_is_system_image(&place.image) || place.image_index == request->abi->image_index);
}

static const rm_definition *find_first(searches *s, rm_method_search *search, const char *name,
                                       rm_method_report *report) {
    rm_definitions definitions;
    rm_selector selector = rm_selector_named(s->request, name);
    if (find_definitions(s, search, &selector, &definitions))
        return definitions.items;
    report->fallback_problem = rm_keep_error(s->request);
    return NULL;
}

static const rm_definition *find_fallback(searches *s, rm_method_search *search, const char *name,
                                          rm_method_report *report) {
    const rm_definition *found = find_first(s, search, name, report);
    return found && !is_default_fallback(s->request, found) ? found : NULL;
}

static void find_forwarders(searches *s, rm_method_report *report) {
    report->fallbacks[RM_FORWARDING_TARGET] =
        find_fallback(s, &s->own, "forwardingTargetForSelector:", report);
    report->fallbacks[RM_FORWARD_INVOCATION] =
        find_fallback(s, &s->own, "forwardInvocation:", report);
}

static bool begin_search(searches *s, uint64_t address, rm_method_search *search,
                         rm_method_report *report) {
    const rm_class *start = rm_class_at(s->request, address);
    if (start)
        rm_begin_method_search(s->request, start, s->cls, search);
    else
        report->fallback_problem = rm_keep_error(s->request);
    return start != NULL;
}

// After +resolveClassMethod:, the runtime sends +resolveInstanceMethod: to the metaclass.
static const rm_definition *find_class_resolver(searches *s, rm_method_report *report) {
    const rm_definition *resolver = find_fallback(s, &s->own, "resolveClassMethod:", report);
    rm_method_search root;
    if (resolver || !begin_search(s, report->start->metaclass_address, &root, report))
        return resolver;
    return find_fallback(s, &root, "resolveInstanceMethod:", report);
}

static void explain_absence(searches *s, rm_method_report *report) {
    const rm_class *start = report->start;
    report->selectors = rm_list_selectors(&s->own);
    find_forwarders(s, report);
    if (start->is_metaclass)
        report->fallbacks[RM_RESOLVER] = find_class_resolver(s, report);
    if (!s->cls)
        return;
    uint64_t opposite = start->is_metaclass ? s->cls->address : start->metaclass_address;
    if (!begin_search(s, opposite, &s->opposite, report))
        return;
    report->opposite = find_first(s, &s->opposite, report->selector, report);
    if (!start->is_metaclass)
        report->fallbacks[RM_RESOLVER] =
            find_fallback(s, &s->opposite, "resolveInstanceMethod:", report);
}

static void look_in_cache(rm_request *request, const rm_selector *selector,
                          rm_method_report *report) {
    rm_cache_entries entries;
    if (!rm_read_cache_entries(request, report->start, &entries) ||
        !rm_find_cached_imp(request, &entries, selector, &report->cached_imp))
        report->cache_problem = rm_keep_error(request);
}

// Only dyld knows in which order it loaded two images.
static bool is_order_assumed(const rm_definitions *definitions) {
    const rm_definition *first = definitions->items;
    for (size_t i = 1; first->is_waiting && i < definitions->count; i++) {
        const rm_definition *other = &definitions->items[i];
        if (other->is_waiting && other->cls == first->cls && other->image && first->image &&
            strcmp(other->image, first->image) != 0)
            return true;
    }
    return false;
}

static void choose_imp(searches *s, rm_method_report *report) {
    rm_request *request = s->request;
    rm_definition *found = &report->definitions.items[0];
    rm_method *method = &found->method;
    bool is_unsure = method->is_small && method->swizzled == RM_SWIZZLING_UNKNOWN;
    // The cache has a replacement that the runtime's table would have shown.
    if (is_unsure && report->cached_imp) {
        method->imp = report->cached_imp;
        rm_set_original_imp(method, method->listed_imp);
        rm_examine_imp(&s->swizzles, found->cls, found->category, method);
    }
    report->may_miss_swizzle = is_unsure && !report->cached_imp;
    report->is_order_assumed = is_order_assumed(&report->definitions);
    report->imp = report->cached_imp ? report->cached_imp : method->imp;
    report->is_forwarded = rm_is_forwarding_imp(request, report->imp);
    report->function =
        report->imp == method->imp ? method->function : rm_name_imp(request, report->imp);
    if (!report->function)
        report->location = rm_locate_imp(request, report->imp);
    rm_place place;
    if (rm_locate(request, report->imp, &place)) {
        report->image = place.image.name;
        report->line = rm_source_at(request, report->imp);
    }
}

static bool check_takes_messages(rm_request *request, const rm_class *cls) {
    if (cls->is_swift_only)
        return rm_fail(request, RM_ABSENT, cls->address,
                       "%.200s is no Objective-C class, so it has no selectors", cls->name);
    if (rm_is_disowned(cls))
        return rm_fail(request, RM_ABSENT, cls->address,
                       "the weak-linked superclass of %.200s is missing, so the program sees nil "
                       "in its place",
                       cls->name);
    return true;
}

bool rm_report_method(rm_request *request, const rm_class *cls, bool is_to_class,
                      const char *selector, rm_method_report *report) {
    if (!check_takes_messages(request, cls))
        return false;
    bool needs_metaclass = is_to_class && !cls->is_metaclass;
    const rm_class *start = needs_metaclass ? rm_class_at(request, cls->metaclass_address) : cls;
    if (!start)
        return false;
    *report = (rm_method_report){.start = start, .selector = selector};
    searches s = {.request = request,
                  .cls = cls->is_metaclass ? NULL : cls,
                  .swizzles = {.request = request}};
    rm_begin_method_search(request, start, s.cls, &s.own);
    rm_selector wanted = rm_selector_named(request, selector);
    if (!find_definitions(&s, &s.own, &wanted, &report->definitions))
        return false;
    report->problem = s.own.problem;
    report->may_miss_categories = s.own.may_miss_categories;
    look_in_cache(request, &wanted, report);
    if (report->definitions.count)
        choose_imp(&s, report);
    else
        explain_absence(&s, report);
    if (report->is_forwarded)
        find_forwarders(&s, report);
    if (!report->problem && !rm_check_classes_unlocked(request))
        report->problem = rm_keep_error(request);
    return true;
}
