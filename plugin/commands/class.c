#include "plugin/commands/class/class.h"

#include "plugin/arguments.h"
#include "plugin/views/class.h"

bool has_instance_size(const rm_class_report *report) {
    const rm_class *cls = report->cls;
    if (cls->is_swift_only)
        return report->size && cls->is_realized && cls->swift_kind == RM_SWIFT_INSTANCE;
    return report->size && !rm_is_disowned(cls);
}

static void note_report(invocation *call, const rm_class_report *report) {
    const rm_class *cls = report->cls;
    if (report->ivar_problem)
        mark_partial(call, report->ivar_problem);
    note_class(call, cls, report->size);
    if (cls->is_swift_only) {
        note(call, "%s",
             cls->is_swift
                 ? "Swift's metadata has no metaclass, and no names for methods"
                 : "here this is the type of a C struct, under the name of Darwin's class");
        return;
    }
    if (report->interface.problem)
        mark_partial(call, report->interface.problem);
    if (report->may_miss_categories)
        note(call, "categories from the system's libraries show only if the shared cache has "
                   "attached them already");
    if (report->interface.may_miss_swizzles && cls->is_realized)
        note(call, "a swizzled method in a small method list shows its original IMP: the "
                   "runtime's table of replacements is out of reach without libobjc's local "
                   "symbols");
    if (!report->state.cache.is_known)
        note(call, "cache_t is not decoded: no symbol of libobjc tells its form");
}

static bool show(invocation *call, const rm_class *cls) {
    rm_class_report report;
    if (!rm_report_class(call->request, cls, &report))
        return fail_with_model(call);
    note_report(call, &report);
    rm_cache_report entries;
    const rm_cache_report *cache = NULL;
    if (has_option(call, "--cache") && !cls->is_swift_only) {
        entries = rm_report_cache(call->request, cls);
        cache = &entries;
        if (cache->problem)
            mark_partial(call, cache->problem);
    }
    if (call->json) {
        print_class_json(call, &report, cache);
        return true;
    }
    print_class_heading(call, cls, report.image);
    if (cls->is_swift_only) {
        print_swift_class(call, &report);
    } else if (cache) {
        print_cache_entries(call, &report, cache);
    } else {
        print_class_records(call, &report);
        print_interface(call, &report);
    }
    return true;
}

static bool run(invocation *call) {
    return show_each_class(call, show);
}

const command class_command = {
    .name = "class",
    .summary = "Show a class: its chains, cache and flags, then its @interface with categories.",
    .syntax = "isa class <class> [--cache]",
    .details = "Name the class (a Swift one as App.User, User or Box<Int>), or give its address or "
               "any of its instances. Types come from the runtime's encodings, so no debug "
               "information is needed. Swizzled methods are marked.",
    .example = "isa class Person",
    .options =
        (const option[]){
            {"--cache", NULL, "List the method cache. Give the metaclass for class methods."},
            {0},
        },
    .run = run,
};
