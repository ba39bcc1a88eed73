// The views of a class report.
#pragma once

#include "plugin/command.h"

// `cache` is null unless its entries were asked for.
void print_class_json(invocation *call, const rm_class_report *report,
                      const rm_cache_report *cache);
// The isa and superclass chains, the cache and the records behind `bits`.
void print_class_records(invocation *call, const rm_class_report *report);
void print_interface(invocation *call, const rm_class_report *report);
// In place of those two.
void print_cache_entries(invocation *call, const rm_class_report *report,
                         const rm_cache_report *cache);

// In place of the records and the interface, for a class that is Swift's only.
void print_swift_class(invocation *call, const rm_class_report *report);
// " {", a line for each ivar, and "}".
void print_ivars(invocation *call, const rm_class_report *report);
bool has_instance_size(const rm_class_report *report);
