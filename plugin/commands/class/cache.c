// The method cache, one entry a line.
#include "plugin/commands/class/class.h"

static const char *describe_fill(invocation *call, const rm_method_cache *cache, size_t count) {
    if (count == 0)
        return "the method cache is empty";
    const char *methods = FORMAT(call, "%zu cached method%s", count, count == 1 ? "" : "s");
    if (cache->is_prebuilt)
        return FORMAT(call, "%s, in the shared cache's prebuilt table at " RM_ADDRESS, methods,
                      cache->buckets);
    return FORMAT(call, "%s in %" PRIu64 " buckets at " RM_ADDRESS, methods, cache->capacity,
                  cache->buckets);
}

void print_cache_entries(invocation *call, const rm_class_report *report,
                         const rm_cache_report *cache) {
    output *out = &call->out;
    if (cache->problem)
        return;
    text_paragraph(out, 2, describe_fill(call, &report->state.cache, cache->methods.count));
    table rows = {
        .out = out, .styles = {STYLE_QUIET, STYLE_NAME, STYLE_ADDRESS}, .aligns_right = {true}};
    if (cache->methods.count) {
        text_end_line(out);
        table_add(&rows, (table_row){{"bucket", "selector", "IMP"}, .style = STYLE_QUIET});
    }
    for (size_t i = 0; i < cache->methods.count; i++) {
        const rm_cached_method *method = &cache->methods.items[i];
        const char *code = method->function ? method->function : method->location;
        TABLE_ROW(&rows, FORMAT(call, "%zu", method->bucket), method->selector,
                  FORMAT(call, RM_ADDRESS, method->imp), method->is_forwarded ? "forwarded" : code);
    }
    table_print(&rows);
    if (!report->cls->is_metaclass)
        note(call, "class methods are cached in the metaclass: isa class " RM_ADDRESS " --cache",
             report->cls->metaclass_address);
}
