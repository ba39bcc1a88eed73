#include "plugin/commands/cycles/cycles.h"

#include "plugin/views/amount.h"
#include "plugin/views/cycle.h"
#include "plugin/views/holding.h"
#include "plugin/views/limit.h"
#include "plugin/views/object.h"

const char *describe_shape(invocation *call, const rm_shape *shape, bool is_certain) {
    const char *noun =
        FORMAT(call, "%s%s", is_certain ? "" : "possible ", shape->is_simple ? "cycle" : "tangle");
    const char *size = describe_amount(call, shape->most_objects, "object");
    if (shape->least_objects < shape->most_objects)
        size = FORMAT(call, "%s to %s", describe_number(call, shape->least_objects), size);
    return FORMAT(call, "%s of %s, %s",
                  shape->count > 1 ? describe_amount(call, shape->count, noun) : noun, size,
                  describe_leak(shape->leak));
}

static void print_fixes(invocation *call, const rm_explained_cycle *cycle) {
    output *out = &call->out;
    size_t count = cycle->repeats_fix ? 1 : cycle->fix_count;
    for (size_t i = 0; i < count; i++) {
        const char *opening = cycle->repeats_fix ? "  as above, " : "  to break it, ";
        text_styled(out, STYLE_QUIET, i ? "            or " : opening);
        text_paragraph(out, out->column, describe_fix(call, &cycle->fixes[i]));
    }
}

static const char *remark_on_strength(const rm_holding *holding) {
    if (holding->strength == RM_STRONG)
        return holding->is_strength_from_property ? "(strong by property)" : "";
    return holding->is_suggested_by_count ? "(unknown, but fits the count)" : "(strength unknown)";
}

static void print_cycle(invocation *call, const rm_explained_cycle *cycle) {
    table rows = {.out = &call->out, .indent = 2, .styles = {STYLE_QUIET, STYLE_ADDRESS}};
    for (size_t i = 0; i < cycle->steps.count; i++) {
        const rm_step *step = &cycle->steps.items[i];
        TABLE_ROW(&rows, i ? "->" : "", describe_holder(call, &step->holding),
                  describe_holding(call, &step->holding), remark_on_strength(&step->holding));
        if (step->skipped)
            table_add(&rows, (table_row){{"..", describe_amount(call, step->skipped, "more step")},
                                         STYLE_QUIET,
                                         true});
    }
    TABLE_ROW(&rows, "->", describe_holder(call, &cycle->steps.items[0].holding), "again");
    table_print(&rows);
    if (cycle->is_suggested_by_counts) {
        text_pad_to(&call->out, 2);
        text_paragraph(&call->out, 2, describe_count_evidence(cycle));
    }
    print_fixes(call, cycle);
}

static void print_shape(invocation *call, const rm_shape *shape, const rm_explanation *example,
                        bool is_certain, uint64_t limit) {
    output *out = &call->out;
    text_styled(out, shape->leak == RM_LEAKED && is_certain ? STYLE_WARNING : STYLE_NAME,
                describe_shape(call, shape, is_certain));
    text_line(out, "%s", shape->count > 1 ? "; one of them:" : "");
    for (size_t i = 0; i < example->count && i < limit; i++) {
        if (i > 0) {
            text_styled(out, STYLE_QUIET, "  and, in the same tangle:");
            text_end_line(out);
        }
        print_cycle(call, &example->items[i]);
    }
    print_cut_list(call, 2, "cycle", limit, example->count);
    text_end_line(out);
}

static void print_list(invocation *call, const cycle_list *list, uint64_t limit) {
    const rm_cycles *found = list->found;
    for (size_t i = 0; i < list->examples.count; i++)
        print_shape(call, found->shapes.items[i], &list->examples.items[i], found->is_certain,
                    limit);
    if (found->shapes.count > limit)
        text_line(&call->out, "... and %s of %scycle; --limit 0 shows all",
                  describe_amount(call, found->shapes.count - limit, "more shape"),
                  found->is_certain ? "" : "possible ");
}

void print_cycles_text(invocation *call, const cycle_report *report) {
    print_list(call, &report->certain, report->limit);
    print_list(call, &report->possible, report->limit);
    const rm_cycles *certain = report->certain.found, *possible = report->possible.found;
    // An answer with a caveat can say only what it found, not what there is.
    const char *line = call->caveats.count ? "found no retain cycle" : "no retain cycles";
    if (possible->tangles.count)
        line = "no certain retain cycle";
    if (certain->tangles.count)
        line = describe_amount(call, certain->tangles.count, "retain cycle");
    if (report->object)
        line = FORMAT(call, "%s through " RM_ADDRESS " %s", line, report->object->address,
                      describe_object(call, report->object));
    if (certain->tangles.count)
        line = FORMAT(call, "%s, %s leaked", line, describe_number(call, certain->leaked));
    if (certain->cycles.count > certain->tangles.count)
        line = FORMAT(call, "%s (a tangle counts as one)", line);
    if (possible->tangles.count)
        line =
            FORMAT(call, "%s; %s possible", line, describe_number(call, possible->tangles.count));
    text_paragraph(&call->out, 0, line);
}
