#include "plugin/commands/method/method.h"

#include "plugin/views/method.h"
#include "plugin/views/object.h"

static void json_owner(output *out, const rm_definition *definition) {
    json_string(out, "found_in", definition->cls->name);
    json_bool(out, "is_class_method", definition->cls->is_metaclass);
    json_string(out, "origin", origin_name(definition->origin));
    json_string(out, "category", definition->category);
    json_string(out, "types", definition->method.types);
    json_swizzling(out, &definition->method);
}

static void json_definition(output *out, const char *key, const rm_definition *definition) {
    if (!definition) {
        json_null(out, key);
        return;
    }
    json_open_object(out, key);
    json_owner(out, definition);
    json_address(out, "imp", definition->method.imp);
    json_string(out, "function", definition->method.function);
    json_close_object(out);
}

static void json_searched(output *out, const rm_method_report *report) {
    json_open_array(out, "searched");
    for (const rm_class *cls = report->start; cls; cls = cls->superclass) {
        json_open_object(out, NULL);
        json_address(out, "address", cls->address);
        json_string(out, "name", cls->name);
        json_bool(out, "is_metaclass", cls->is_metaclass);
        json_close_object(out);
        if (!searches_above(report, cls))
            break;
    }
    json_close_array(out);
}

// Null where there is no sign of one, and something that would have shown it could not be read.
static void json_has(output *out, const char *key, const rm_method_report *report, bool has) {
    if (!has && report->fallback_problem)
        json_null(out, key);
    else
        json_bool(out, key, has);
}

static void json_fallbacks(output *out, const rm_method_report *report) {
    const rm_definition *const *fallbacks = report->fallbacks;
    json_has(out, "resolves", report, fallbacks[RM_RESOLVER]);
    json_has(out, "forwards", report,
             fallbacks[RM_FORWARDING_TARGET] || fallbacks[RM_FORWARD_INVOCATION]);
    json_definition(out, "resolver", fallbacks[RM_RESOLVER]);
    json_definition(out, "forwarding_target", fallbacks[RM_FORWARDING_TARGET]);
    json_definition(out, "forward_invocation", fallbacks[RM_FORWARD_INVOCATION]);
}

static void json_absence(output *out, const rm_method_report *report, const near_names *near) {
    json_null(out, "found_in");
    json_null(out, "category");
    json_null(out, "swizzled");
    json_open_array(out, "near");
    for (size_t i = 0; i < near->count; i++)
        json_string(out, NULL, near->best[i].name);
    json_close_array(out);
    json_definition(out, "opposite", report->opposite);
}

void print_method_json(invocation *call, const rm_method_report *report, const near_names *near) {
    output *out = &call->out;
    const rm_definition *found = found_method(report);
    json_class(out, "class", report->start);
    json_string(out, "selector", report->selector);
    json_searched(out, report);
    if (found)
        json_owner(out, found);
    else
        json_absence(out, report, near);
    json_address_or_null(out, "imp", report->imp);
    json_string(out, "function", report->function);
    json_string(out, "location", report->location);
    json_string(out, "module", report->image);
    json_string(out, "file", report->line.file);
    json_count_if(out, "line", report->line.line, report->line.line);
    if (report->cache_problem)
        json_null(out, "cached");
    else
        json_bool(out, "cached", report->cached_imp);
    json_open_array(out, "overrides");
    for (size_t i = 1; i < report->definitions.count; i++)
        json_definition(out, NULL, &report->definitions.items[i]);
    json_close_array(out);
    if (!found || report->is_forwarded)
        json_fallbacks(out, report);
}
