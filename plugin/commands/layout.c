#include "plugin/commands/layout/layout.h"

#include "plugin/views/class.h"
#include "plugin/views/ivar.h"
#include "plugin/views/object.h"

static void json_ivars(output *out, const rm_packing *packing) {
    const rm_instance_layout *layout = packing->layout;
    json_open_array(out, "ivars");
    for (size_t i = 0; i < layout->ivars.count; i++) {
        json_open_object(out, NULL);
        json_ivar_members(out, &layout->ivars.items[i]);
        json_count(out, "alignment", layout->ivars.items[i].alignment);
        json_count(out, "declared", packing->declarations[i].position);
        json_string(out, "property", packing->declarations[i].property);
        json_close_object(out);
    }
    json_close_array(out);
    json_open_array(out, "unplaced_ivars");
    for (size_t i = 0; i < layout->unplaced.count; i++) {
        json_open_object(out, NULL);
        json_ivar_members(out, &layout->unplaced.items[i]);
        json_close_object(out);
    }
    json_close_array(out);
}

static void print_json(invocation *call, const rm_layout_report *report) {
    const rm_class *cls = report->cls;
    const rm_packing *packing = &report->packing;
    output *out = &call->out;
    json_class(out, "class", cls);
    json_string(out, "module", report->image);
    json_bool(out, "realized", cls->is_realized);
    json_bool(out, "provisional", packing->size->is_provisional);
    json_count(out, "slide", packing->size->slide);
    json_count(out, "used", packing->layout->used);
    json_count(out, "padding", packing->padding);
    json_count(out, "instance_size", packing->size->instance_size);
    json_count(out, "malloc_size", packing->malloc_size);
    json_string(out, "zone", packing->zone);
    json_count(out, "best_malloc_size", packing->best_malloc_size);
    if (packing->best_order.count) {
        json_open_array(out, "best_order");
        for (size_t i = 0; i < packing->best_order.count; i++)
            json_string(out, NULL, packing->best_order.items[i]->name);
        json_close_array(out);
    } else {
        json_null(out, "best_order");
    }
    json_bool(out, "reordered", packing->is_reordered);
    json_ivars(out, packing);
}

static void show_disowned(invocation *call, const rm_layout_report *report) {
    if (!call->json) {
        print_class_heading(call, report->cls, report->image);
        return;
    }
    json_class(&call->out, "class", report->cls);
    json_string(&call->out, "module", report->image);
    json_bool(&call->out, "realized", false);
    json_null(&call->out, "instance_size");
}

static bool has_unsized_ivars(const rm_instance_layout *layout) {
    for (size_t i = 0; i < layout->ivars.count; i++)
        if (layout->ivars.items[i].may_have_padding)
            return true;
    return false;
}

static bool show(invocation *call, const rm_class *cls) {
    if (cls->is_metaclass)
        return fail(call,
                    RM_ADDRESS " is the metaclass of %s, and has no instance layout; try `isa "
                               "class " RM_ADDRESS "`",
                    cls->address, cls->name, cls->address);
    if (cls->swift_kind != RM_SWIFT_INSTANCE)
        return fail(call, "a %s has no class to give its layout; `isa dump` shows what one holds",
                    cls->name);
    rm_layout_report report;
    if (!rm_report_layout(call->request, cls, &report))
        return fail_with_model(call);
    if (note_disowned(call, cls)) {
        show_disowned(call, &report);
        return true;
    }
    note_class(call, cls, report.packing.size);
    if (report.has_hidden_fields)
        note(call, "the instances of %s hold more than their class describes", cls->name);
    if (has_unsized_ivars(report.packing.layout))
        note(call, "the size of a field whose type has no known layout includes any padding "
                   "after it");
    else if (!report.packing.is_order_examined && !report.packing.size->is_provisional)
        note(call,
             "no other order was tried for %s: its offsets follow from something that the "
             "metadata does not record, such as an unnamed bitfield",
             cls->name);
    if (call->json)
        print_json(call, &report);
    else
        print_layout_text(call, &report);
    return true;
}

static bool run(invocation *call) {
    return show_each_class(call, show);
}

const command layout_command = {
    .name = "layout",
    .summary = "Show why a class's instances are as big as they are, and how to shrink them.",
    .syntax = "isa layout <class> [--all]",
    .details = "Draws an instance byte by byte, with its ivars in memory order beside their "
               "declaration order. Name the class, or give its address or any of its instances. "
               "The malloc size is a prediction from the size classes of the process's allocator.",
    .example = "isa layout Person",
    .options =
        (const option[]){
            {"--all", NULL, "Unfold system superclasses."},
            {0},
        },
    .run = run,
};
