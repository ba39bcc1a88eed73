#include "runtime_model/inspect/class_report.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/imp_name.h"
#include "runtime_model/objc/interface/property_strength.h"

const char *rm_image_name_at(rm_request *request, uint64_t address) {
    rm_place place;
    return rm_locate(request, address, &place) ? place.image.name : NULL;
}

static const char *image_of(rm_request *request, const rm_class *cls) {
    return rm_image_name_at(request, rm_home_of_class(cls));
}

static void add_own_ivars(rm_arena *arena, const rm_ivar *ivars, size_t count,
                          rm_class_report *report) {
    for (size_t i = 0; i < count; i++)
        if (ivars[i].owner == report->cls)
            RM_PUSH(arena, report->ivars, &ivars[i]);
}

static bool find_own_ivars(rm_request *request, rm_class_report *report) {
    const rm_instance_layout *layout = rm_layout_of(request, report->cls);
    if (!layout)
        return false;
    report->size = rm_final_size_of(request, report->cls);
    if (!report->size)
        return false;
    layout = rm_apply_properties(request, layout);
    add_own_ivars(request->arena, layout->ivars.items, layout->ivars.count, report);
    add_own_ivars(request->arena, layout->unplaced.items, layout->unplaced.count, report);
    return true;
}

static void find_chain(rm_request *request, rm_class_report *report) {
    for (const rm_class *cls = report->cls; cls; cls = cls->superclass) {
        const rm_class *metaclass = rm_class_at(request, cls->metaclass_address);
        RM_PUSH(request->arena, report->chain, (rm_chain_level){cls, metaclass});
    }
}

static void examine_imps(rm_swizzle_finder *finder, const rm_class *cls, const char *category,
                         rm_methods *methods) {
    for (size_t i = 0; i < methods->count; i++)
        rm_examine_imp(finder, cls, category, &methods->items[i]);
}

static void find_interface(rm_request *request, rm_class_report *report) {
    const rm_class *cls = report->cls;
    const rm_class *metaclass = cls->is_metaclass ? NULL : report->metaclass;
    report->interface = rm_read_interface(request, cls, metaclass);
    report->may_miss_categories = !cls->is_realized && rm_is_system_class(request, cls);
    rm_swizzle_finder finder = {.request = request};
    for (size_t i = 0; i < report->interface.groups.count; i++) {
        rm_group *group = report->interface.groups.items[i];
        examine_imps(&finder, cls, group->category, &group->methods);
        examine_imps(&finder, report->metaclass, group->category, &group->class_methods);
    }
}

bool rm_report_class(rm_request *request, const rm_class *cls, rm_class_report *report) {
    *report = (rm_class_report){.cls = cls, .image = image_of(request, cls)};
    if (cls->is_swift_only) {
        if (!find_own_ivars(request, report))
            report->ivar_problem = rm_keep_error(request);
        return true;
    }
    report->metaclass = rm_class_at(request, cls->metaclass_address);
    if (!report->metaclass)
        return rm_fail(request, request->error.kind, request->error.address,
                       "the metaclass of %.200s: %s", cls->name, request->error.message);
    if (!rm_read_class_state(request, cls, &report->state))
        return false;
    if (!find_own_ivars(request, report))
        report->ivar_problem = rm_keep_error(request);
    find_interface(request, report);
    if (!rm_is_disowned(cls))
        find_chain(request, report);
    return true;
}

bool rm_report_layout(rm_request *request, const rm_class *cls, rm_layout_report *report) {
    *report = (rm_layout_report){.cls = cls, .image = image_of(request, cls)};
    if (rm_is_disowned(cls))
        return true;
    if (!rm_examine_packing(request, cls, &report->packing))
        return false;
    report->packing.layout = rm_apply_properties(request, report->packing.layout);
    report->groups = rm_group_ivars(request, cls, report->packing.layout);
    report->has_hidden_fields = rm_decoder_for(request, cls)->has_hidden_fields;
    return true;
}
