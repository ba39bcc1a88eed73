// A class that Objective-C does not know: its metadata, and its stored properties as Swift source
// would declare them.
#include "plugin/commands/class/class.h"

static void print_chain(invocation *call, const rm_class *subject) {
    table rows = {.out = &call->out, .indent = 2, .styles = {STYLE_NAME, STYLE_ADDRESS}};
    for (const rm_class *cls = subject; cls; cls = cls->superclass)
        TABLE_ROW(&rows, cls->name, FORMAT(call, RM_ADDRESS, cls->address));
    table_print(&rows);
}

static void print_metadata(invocation *call, const rm_class_report *report) {
    static const char *const records[] = {[RM_SWIFT_INSTANCE] = "descriptor",
                                          [RM_SWIFT_CONTEXT] = "capture descriptor",
                                          [RM_SWIFT_GENERIC_BOX] = "value's metadata"};
    const rm_class *cls = report->cls;
    table rows = {.out = &call->out, .styles[1] = STYLE_ADDRESS};
    TABLE_ROW(&rows, "metadata", FORMAT(call, RM_ADDRESS, cls->address));
    if (cls->swift_record)
        TABLE_ROW(&rows, records[cls->swift_kind], FORMAT(call, RM_ADDRESS, cls->swift_record));
    if (has_instance_size(report))
        TABLE_ROW(&rows, "instance size", FORMAT(call, "%" PRIu64, report->size->instance_size));
    table_print(&rows);
}

void print_swift_class(invocation *call, const rm_class_report *report) {
    output *out = &call->out;
    const rm_class *cls = report->cls;
    text_end_line(out);
    if (cls->superclass) {
        print_chain(call, cls);
        text_end_line(out);
    }
    print_metadata(call, report);
    if (cls->swift_kind != RM_SWIFT_INSTANCE)
        return;
    text_end_line(out);
    text(out, "class ");
    text_wrapped_styled(out, 4, STYLE_NAME, cls->name);
    if (cls->superclass)
        text_wrapped(out, 4, FORMAT(call, ": %s", cls->superclass->name));
    print_ivars(call, report);
    text_end_line(out);
}
