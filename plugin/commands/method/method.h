// The views of a method report.
#pragma once

#include "plugin/command.h"
#include "plugin/naming/near.h"

// `near` has the selectors closest to one that was not found.
void print_method_json(invocation *call, const rm_method_report *report, const near_names *near);
void print_method_text(invocation *call, const rm_method_report *report, const near_names *near);

// The method that was found, or null.
static inline const rm_definition *found_method(const rm_method_report *report) {
    return report->definitions.count ? &report->definitions.items[0] : NULL;
}

// Whether the search goes on from `cls` to its superclass.
static inline bool searches_above(const rm_method_report *report, const rm_class *cls) {
    return !found_method(report) || found_method(report)->cls != cls;
}
