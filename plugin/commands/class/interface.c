// The class as Objective-C source would declare it.
#include "plugin/commands/class/class.h"
#include "plugin/views/ivar.h"

#include <stdlib.h>

enum { COMMENT_COLUMN = 46, CONTINUATION = 8 };

// A comment that does not fit beside its declaration goes under it.
static void print_declaration(invocation *call, size_t indent, const char *declaration,
                              const char *comment) {
    output *out = &call->out;
    text_pad_to(out, indent);
    text_wrapped(out, CONTINUATION, declaration);
    if (*comment) {
        size_t width = text_width(comment) + strlen("// ");
        size_t column = out->column + 2 > COMMENT_COLUMN ? out->column + 2 : COMMENT_COLUMN;
        if (!text_fits(out, column + width)) {
            text_end_line(out);
            column = text_fits(out, COMMENT_COLUMN + width) ? COMMENT_COLUMN : CONTINUATION;
        }
        text_pad_to(out, column);
        text_style(out, STYLE_QUIET);
        text(out, "// ");
        text_wrapped(out, column + strlen("// "), comment);
        text_style(out, STYLE_PLAIN);
    }
    text_end_line(out);
}

static const char *declare_ivar(invocation *call, const rm_ivar *ivar) {
    if (ivar->owner->is_swift && ivar->type_name)
        return FORMAT(call, "%s%s: %s", ivar->is_lazy ? "lazy " : "", ivar->name, ivar->type_name);
    if (ivar->type)
        return rm_declare(call->arena, ivar->type, ivar->name);
    return FORMAT(call, ivar->owner->is_swift ? "%s: ?" : "? %s", ivar->name);
}

void print_ivars(invocation *call, const rm_class_report *report) {
    text_line(&call->out, " {");
    for (size_t i = 0; i < report->ivars.count; i++) {
        const rm_ivar *ivar = report->ivars.items[i];
        const char *strength =
            describe_known_strength(call, ivar->strength, ivar->is_strength_from_property);
        const char *comment =
            ivar->offset ? FORMAT(call, "offset %" PRIu64, ivar->offset) : "no offset";
        if (ivar->offset && report->size->slide)
            comment = FORMAT(call, "%s (%" PRIu64 " once realized)", comment,
                             ivar->offset + report->size->slide);
        if (!ivar->type_name && ivar->size)
            comment = FORMAT(call, "%s, size %" PRIu64, comment, ivar->size);
        const char *declaration = declare_ivar(call, ivar);
        if (!report->cls->is_swift_only)
            declaration = FORMAT(call, "%s;", declaration);
        print_declaration(call, 4, declaration,
                          strength ? FORMAT(call, "%s, %s", comment, strength) : comment);
    }
    text(&call->out, "}");
}

static void print_properties(invocation *call, const rm_properties *properties, bool are_of_class) {
    for (size_t i = 0; i < properties->count; i++) {
        const rm_property *property = &properties->items[i];
        const char *comment = rm_property_attribute(call->arena, property, 'V'); // its ivar
        if (!comment)
            comment = rm_property_attribute(call->arena, property, 'D') ? "@dynamic" : "";
        const char *declaration = rm_declare_property(call->arena, property, are_of_class);
        print_declaration(call, 0, FORMAT(call, "%s;", declaration), comment);
    }
}

static int by_selector(const void *left, const void *right) {
    const rm_method *a = left, *b = right;
    int order = strcmp(a->selector, b->selector);
    return order ? order : a->is_overridden - b->is_overridden;
}

// The runtime sorts a list by the addresses of its selectors, which helps no reader.
static void print_methods(invocation *call, const rm_methods *methods, char sign) {
    if (methods->count)
        qsort(methods->items, methods->count, sizeof(rm_method), by_selector);
    for (size_t i = 0; i < methods->count; i++) {
        const rm_method *method = &methods->items[i];
        const char *symbol = method->function;
        const char *declaration = rm_declare_method(call->arena, sign, method);
        print_declaration(call, 0, FORMAT(call, "%s;", declaration),
                          FORMAT(call, RM_ADDRESS "%s%s%s%s", method->imp, symbol ? " " : "",
                                 symbol ? symbol : "",
                                 method->swizzled == RM_SWIZZLED ? ", swizzled" : "",
                                 method->is_overridden ? ", overridden" : ""));
    }
}

// Null for the class's own members.
static const char *describe_origin(invocation *call, const rm_class *cls, const rm_group *group) {
    if (group->origin == RM_FROM_RUN_TIME)
        return "added at run time";
    if (group->origin != RM_FROM_CATEGORY)
        return NULL;
    return FORMAT(
        call, "%s %s%s", group->category ? "in" : "categories in", group->image,
        group->is_waiting && !rm_is_disowned(cls) ? ", attached once the class is realized" : "");
}

static void print_opening(invocation *call, const rm_class_report *report, const rm_group *group) {
    output *out = &call->out;
    const rm_class *cls = report->cls;
    const char *remark = describe_origin(call, cls, group);
    text_end_line(out);
    if (remark) {
        text_wrapped_styled(out, 0, STYLE_QUIET, FORMAT(call, "// %s", remark));
        text_end_line(out);
    }
    text(out, "@interface ");
    text_wrapped_styled(out, CONTINUATION, STYLE_NAME, cls->name);
    if (group->origin != RM_FROM_CLASS)
        text_wrapped(out, CONTINUATION,
                     FORMAT(call, " (%s)", group->category ? group->category : ""));
    else if (cls->superclass)
        text_wrapped(out, CONTINUATION, FORMAT(call, " : %s", cls->superclass->name));
    for (size_t i = 0; i < group->protocols.count; i++)
        text_wrapped(out, CONTINUATION,
                     FORMAT(call, " %s%s%s", i == 0 ? "<" : "", group->protocols.items[i],
                            i + 1 == group->protocols.count ? ">" : ","));
    if (group->origin == RM_FROM_CLASS && report->ivars.count) {
        print_ivars(call, report);
    }
    text_end_line(out);
}

void print_interface(invocation *call, const rm_class_report *report) {
    bool is_metaclass = report->cls->is_metaclass;
    for (size_t i = 0; i < report->interface.groups.count; i++) {
        const rm_group *group = report->interface.groups.items[i];
        print_opening(call, report, group);
        print_properties(call, &group->class_properties, true);
        print_properties(call, &group->properties, is_metaclass);
        print_methods(call, &group->class_methods, '+');
        print_methods(call, &group->methods, is_metaclass ? '+' : '-');
        text_line(&call->out, "@end");
    }
}
