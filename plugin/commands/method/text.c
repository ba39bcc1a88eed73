#include "plugin/commands/method/method.h"

enum { INDENT = 2, VALUE_COLUMN = 11 };

static char sign_of(const rm_class *cls) {
    return cls->is_metaclass ? '+' : '-';
}

static void print_fact(invocation *call, const char *name, style style, const char *value) {
    output *out = &call->out;
    text_styled(out, STYLE_QUIET, name);
    text_pad_to(out, VALUE_COLUMN);
    text_wrapped_styled(out, VALUE_COLUMN, style, value);
    text_end_line(out);
}

static const char *describe_imp(invocation *call, uint64_t imp, const char *function) {
    return function ? FORMAT(call, "%s at " RM_ADDRESS, function, imp)
                    : FORMAT(call, "the code at " RM_ADDRESS, imp);
}

// "-[Feed(Paging) reload]", whatever code it has now.
static const char *name_method(invocation *call, const rm_definition *definition) {
    const rm_class *cls = definition->cls;
    const char *category = definition->category ? FORMAT(call, "(%s)", definition->category) : "";
    return FORMAT(call, "%c[%s%s %s]", sign_of(cls), cls->name, category,
                  definition->method.selector);
}

static const char *describe_origin(invocation *call, const rm_definition *definition) {
    if (definition->origin == RM_FROM_RUN_TIME)
        return ", added at run time";
    if (definition->origin == RM_FROM_CLASS)
        return "";
    return FORMAT(call, ", in %s%s of %s%s", definition->category ? "the category " : "a category",
                  definition->category ? definition->category : "",
                  definition->image ? definition->image : "no image",
                  definition->is_waiting ? ", attached once the class is realized" : "");
}

static void print_heading(invocation *call, const rm_method_report *report) {
    output *out = &call->out;
    const rm_class *start = report->start;
    text_wrapped(out, INDENT,
                 FORMAT(call, "%c[%s %s] ", sign_of(start), start->name, report->selector));
    if (!report->imp || report->is_forwarded) {
        text_wrapped_styled(out, INDENT, STYLE_WARNING,
                            report->imp ? "is forwarded" : "has no method");
        text_end_line(out);
        return;
    }
    const char *code = report->function ? report->function : report->location;
    text_wrapped(out, INDENT, "runs ");
    text_wrapped_styled(out, INDENT, STYLE_NAME, describe_imp(call, report->imp, code));
    if (report->line.file)
        text_wrapped(out, INDENT,
                     FORMAT(call, ", %s:%" PRIu32, report->line.file, report->line.line));
    else if (report->image && !report->location)
        text_wrapped(out, INDENT, FORMAT(call, ", in %s", report->image));
    text_end_line(out);
}

static void print_searched(invocation *call, const rm_method_report *report) {
    output *out = &call->out;
    text_styled(out, STYLE_QUIET, "searched");
    text_pad_to(out, VALUE_COLUMN);
    for (const rm_class *cls = report->start; cls; cls = cls->superclass) {
        bool is_last = !cls->superclass || !searches_above(report, cls);
        // The root metaclass inherits from the root class.
        bool has_crossed = report->start->is_metaclass && !cls->is_metaclass;
        text_wrapped(out, VALUE_COLUMN,
                     FORMAT(call, "%s%s%s", has_crossed ? "the instance methods of " : "",
                            cls->name, is_last ? "" : ", "));
        if (is_last)
            break;
    }
    text_end_line(out);
}

static const char *describe_swizzling(invocation *call, const rm_method *method) {
    if (method->swizzled == RM_SWIZZLED)
        return FORMAT(call, "yes; it was %s",
                      describe_imp(call, method->original_imp, method->original_function));
    return method->swizzled == RM_NOT_SWIZZLED ? "no" : "unknown";
}

static const char *describe_definition(invocation *call, const rm_definition *definition) {
    const rm_method *method = &definition->method;
    const char *name = name_method(call, definition);
    if (method->function && strcmp(method->function, name) == 0)
        return describe_imp(call, method->imp, name);
    const char *remark = definition->origin == RM_FROM_RUN_TIME ? ", added at run time"
                         : method->swizzled == RM_SWIZZLED      ? ", swizzled"
                                                                : "";
    return FORMAT(call, "%s%s: %s", name, remark,
                  describe_imp(call, method->imp, method->function));
}

static void print_found(invocation *call, const rm_method_report *report) {
    const rm_definition *found = found_method(report);
    const rm_method *method = &found->method;
    print_fact(call, "found", STYLE_PLAIN,
               rm_declare_method(call->arena, sign_of(found->cls), method));
    print_fact(call, "", STYLE_PLAIN,
               FORMAT(call, "of %s%s", found->cls->name, describe_origin(call, found)));
    for (size_t i = 1; i < report->definitions.count; i++)
        print_fact(call, i == 1 ? "overrides" : "", STYLE_PLAIN,
                   describe_definition(call, &report->definitions.items[i]));
    print_fact(call, "swizzled", method->swizzled == RM_SWIZZLED ? STYLE_WARNING : STYLE_PLAIN,
               describe_swizzling(call, method));
}

static const char *describe_caching(const rm_method_report *report) {
    if (report->cache_problem)
        return "unknown";
    if (!report->cached_imp)
        return "no";
    return found_method(report) ? "yes" : "yes, as not found: it is forwarded without resolving";
}

static void print_fallbacks(invocation *call, const rm_method_report *report) {
    const rm_definition *resolver = report->fallbacks[RM_RESOLVER];
    const char *none = report->fallback_problem ? "unknown" : "no";
    if (!report->is_forwarded)
        print_fact(call, "resolves", STYLE_PLAIN,
                   resolver ? FORMAT(call, "perhaps, in %s", describe_definition(call, resolver))
                            : none);
    const char *name = "forwards";
    for (rm_fallback kind = RM_FORWARDING_TARGET; kind < RM_FALLBACK_COUNT; kind++) {
        if (!report->fallbacks[kind])
            continue;
        print_fact(call, name, STYLE_PLAIN,
                   FORMAT(call, "%s in %s", *name ? "perhaps," : "and then",
                          describe_definition(call, report->fallbacks[kind])));
        name = "";
    }
    if (*name && !resolver && !report->fallback_problem && !rm_zombie_of(report->start))
        none = "no, so the message would end in \"unrecognized selector\"";
    if (*name)
        print_fact(call, name, STYLE_PLAIN, none);
}

static void print_suggestions(invocation *call, const rm_method_report *report,
                              const near_names *near) {
    const char *names = "";
    for (size_t i = 0; i < near->count; i++)
        names = FORMAT(call, "%s%s%c%s", names, i ? ", " : "", sign_of(report->start),
                       near->best[i].name);
    if (report->opposite)
        names = FORMAT(call, "the %s method %s%s%s",
                       report->opposite->cls->is_metaclass ? "class" : "instance",
                       name_method(call, report->opposite), *names ? ", " : "", names);
    if (*names)
        print_fact(call, "near", STYLE_NAME, names);
}

void print_method_text(invocation *call, const rm_method_report *report, const near_names *near) {
    const rm_definition *found = found_method(report);
    print_heading(call, report);
    text_end_line(&call->out);
    print_searched(call, report);
    if (found)
        print_found(call, report);
    print_fact(call, "cached", STYLE_PLAIN, describe_caching(report));
    if (!found || report->is_forwarded)
        print_fallbacks(call, report);
    if (!found)
        print_suggestions(call, report, near);
}
