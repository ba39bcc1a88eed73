#include "runtime_model/inspect/refcount_report.h"

rm_refcount_report rm_report_refcount(rm_request *request, const rm_object *object, size_t limit) {
    const rm_isa *isa = &object->isa;
    rm_refcount_report report = {.object = *object};
    report.count = rm_count_retains(request, object);
    report.entries = rm_read_table_entries(request, object, limit);
    if (isa->is_raw)
        report.was_weakly_referenced = report.count.side.word & RM_SIDE_WEAKLY_REFERENCED;
    else
        report.was_weakly_referenced = rm_isa_value(isa, RM_WEAKLY_REFERENCED);
    report.had_associations = rm_isa_value(isa, RM_HAS_ASSOC);
    return report;
}
