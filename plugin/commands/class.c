#include "plugin/commands/class/class.h"

#include "plugin/views/class.h"

const char *describe_imp(invocation *call, uint64_t imp) {
    rm_place place;
    if (!rm_locate(call->request, imp, &place) || !place.symbol)
        return NULL;
    return place.offset ? FORMAT(call, "%s+%" PRIu64, place.symbol, place.offset) : place.symbol;
}

static bool find_own_ivars(invocation *call, class_report *report) {
    const rm_instance_layout *layout = rm_layout_of(call->request, report->cls);
    if (!layout || !(report->size = rm_final_size_of(call->request, report->cls)))
        return false;
    size_t placed = layout->ivars.count;
    for (size_t i = 0; i < placed + layout->unplaced.count; i++) {
        const rm_ivar *ivar =
            i < placed ? &layout->ivars.items[i] : &layout->unplaced.items[i - placed];
        if (ivar->owner == report->cls)
            RM_PUSH(call->arena, report->ivars, ivar);
    }
    return true;
}

static void note_report(invocation *call, const class_report *report) {
    const rm_class *cls = report->cls;
    note_class(call, cls, report->size);
    if (report->interface.problem)
        mark_partial(call, report->interface.problem);
    if (!cls->is_realized && rm_is_system_class(call->request, cls))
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
    rm_request *request = call->request;
    class_report report = {
        .cls = cls,
        .metaclass = rm_class_at(request, cls->metaclass_address),
    };
    if (!report.metaclass)
        return fail(call, "the metaclass of %.200s: %s", cls->name, request->error.message);
    if (!rm_read_class_state(request, cls, &report.state))
        return fail_with_model(call);
    if (!find_own_ivars(call, &report))
        mark_partial(call, request->error.message);
    report.interface = rm_read_interface(request, cls, cls->is_metaclass ? NULL : report.metaclass);
    note_report(call, &report);
    if (call->json) {
        print_class_json(call, &report);
    } else {
        print_class_heading(call, cls);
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
    .syntax = "isa class <class>",
    .details = "Name the class (a Swift one as App.User or _TtC3App4User), or give its address or "
               "any of its instances. Types come from the runtime's encodings, so no debug "
               "information is needed.",
    .example = "isa class Person",
    .run = run,
};
