#include "runtime_model/inspect/cache_report.h"

#include "runtime_model/inspect/imp_name.h"
#include "runtime_model/objc/interface/cache_entries.h"

rm_cache_report rm_report_cache(rm_request *request, const rm_class *cls) {
    rm_cache_entries entries;
    if (!rm_read_cache_entries(request, cls, &entries))
        return (rm_cache_report){.problem = rm_keep_error(request)};
    rm_fetch_cached_selectors(request, &entries);
    rm_cache_report report = {0};
    rm_member_budget budget = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const rm_cache_entry *entry = &entries.items[i];
        const char *selector =
            rm_read_member_text(request, &budget, entry->selector, false, "a cached selector");
        if (!selector)
            return (rm_cache_report){.problem = rm_keep_error(request)};
        const char *function = rm_name_imp(request, entry->imp);
        RM_PUSH(request->arena, report.methods,
                (rm_cached_method){.selector = selector,
                                   .imp = entry->imp,
                                   .bucket = entry->bucket,
                                   .function = function,
                                   .location = function ? NULL : rm_locate_imp(request, entry->imp),
                                   .is_forwarded = rm_is_forwarding_imp(request, entry->imp)});
    }
    return report;
}
