#include "plugin/commands/layout/layout.h"

#include "plugin/views/class.h"
#include "plugin/views/ivar.h"

enum { MARK, OFFSET, SIZE, DECLARED, NAME, TYPE };

typedef struct picture {
    invocation *call;
    table table;
    RM_ARRAY(map_span) spans;
    uint64_t covered;
    size_t letters_used;
} picture;

static const char *number(const picture *p, uint64_t value) {
    return FORMAT(p->call, "%" PRIu64, value);
}

// Draws what is not drawn yet of [start, end), and gives the row its first three cells.
static void add(picture *p, char mark, uint64_t start, uint64_t end, table_row row) {
    if (end > p->covered) {
        RM_PUSH(p->call->arena, p->spans, (map_span){p->covered, end, mark});
        p->covered = end;
    }
    row.cells[MARK] = rm_copy_string(p->call->arena, &mark, 1);
    row.cells[OFFSET] = number(p, start);
    if (!row.cells[SIZE])
        row.cells[SIZE] = number(p, end - start);
    table_add(&p->table, row);
}

static void add_gap(picture *p, char mark, uint64_t end, const char *name) {
    if (end > p->covered)
        add(p, mark, p->covered, end,
            (table_row){.cells[NAME] = name, .style = STYLE_QUIET, .spans = true});
}

static const char *type_and_strength(const picture *p, const rm_ivar *ivar) {
    const char *type = ivar->type_name ? ivar->type_name : "unknown";
    const char *strength =
        describe_known_strength(p->call, ivar->strength, ivar->is_strength_from_property);
    return strength ? FORMAT(p->call, "%s  (%s)", type, strength) : type;
}

static void add_ivar(picture *p, const rm_ivar *ivar, const rm_declaration *declaration) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    table_row row = {.cells = {[NAME] = ivar->name, [TYPE] = type_and_strength(p, ivar)}};
    row.cells[DECLARED] = FORMAT(p->call, "%zu%s", declaration->position,
                                 declaration->is_synthesized ? " @property" : "");
    // A bitfield that begins in a byte already drawn takes that byte's letter.
    bool shares_byte = ivar->offset < p->covered && p->letters_used > 0;
    if (rm_is_bitfield(ivar))
        row.cells[SIZE] = FORMAT(p->call, ":%" PRIu64, ivar->type->count);
    if (!shares_byte)
        p->letters_used++;
    add(p, letters[(p->letters_used - 1) % (sizeof letters - 1)], ivar->offset, rm_ivar_end(ivar),
        row);
}

static void add_ivars(picture *p, const rm_layout_report *report) {
    const rm_packing *packing = &report->packing;
    const rm_ivar *ivars = packing->layout->ivars.items;
    for (size_t g = 0; g < report->groups.count; g++) {
        const rm_ivar_group *group = &report->groups.items[g];
        const rm_class *owner = group->owner;
        size_t first = group->first, end = group->end;
        add_gap(p, '.', ivars[first].offset, "padding");
        if (folds_to_one_line(p->call, group)) {
            const char *line = FORMAT(p->call, "%zu ivar%s of %s (--all shows them)", end - first,
                                      end - first == 1 ? "" : "s", owner->name);
            add(p, '=', ivars[first].offset, rm_ivar_end(&ivars[end - 1]),
                (table_row){.cells[NAME] = line, .spans = true});
            continue;
        }
        if (ivars[0].owner != report->cls)
            table_add(&p->table, (table_row){.cells[NAME] = FORMAT(p->call, "%s:", owner->name),
                                             .style = STYLE_NAME,
                                             .spans = true});
        for (size_t i = first; i < end; i++) {
            add_gap(p, '.', ivars[i].offset, "padding");
            add_ivar(p, &ivars[i], &packing->declarations[i]);
        }
    }
}

// On Darwin, Swift's root class declares the counts as an ivar.
static void add_header(picture *p, const rm_layout_report *report) {
    enum { COUNTS_END = 16 };
    if (!report->cls->is_swift_only) {
        add(p, '#', 0, 8, (table_row){.cells = {[NAME] = "isa", [TYPE] = "Class"}});
        return;
    }
    add(p, '#', 0, 8, (table_row){.cells[NAME] = "metadata"});
    add(p, '#', 8, COUNTS_END, (table_row){.cells[NAME] = "counts"});
}

static void add_unplaced(picture *p, const rm_packing *packing) {
    for (size_t i = 0; i < packing->layout->unplaced.count; i++) {
        const rm_ivar *ivar = &packing->layout->unplaced.items[i];
        bool is_waiting = packing->size->is_provisional;
        TABLE_ROW(&p->table, [OFFSET] = is_waiting ? "?" : "-",
                  [SIZE] = is_waiting && !ivar->size ? "?" : number(p, ivar->size),
                  [NAME] = ivar->name, [TYPE] = type_and_strength(p, ivar));
    }
}

static void print_advice(invocation *call, const rm_packing *packing) {
    output *out = &call->out;
    if (packing->is_reordered || packing->best_order.count)
        text_end_line(out);
    if (packing->is_reordered)
        text_paragraph(out, 0,
                       "The properties' ivars are not in declaration order: clang sorts "
                       "those that it synthesizes by size.");
    if (!packing->best_order.count)
        return;
    text_wrapped_styled(out, 0, STYLE_NAME,
                        FORMAT(call,
                               "This order would make the instance size %" PRIu64
                               " and the malloc size %" PRIu64 ", saving %" PRIu64 " bytes each:",
                               packing->best_instance_size, packing->best_malloc_size,
                               packing->malloc_size - packing->best_malloc_size));
    text_end_line(out);
    table order = {.out = out, .indent = 2};
    for (size_t i = 0; i < packing->best_order.count; i++)
        TABLE_ROW(&order, packing->best_order.items[i]->name,
                  describe_ivar_type(call, packing->best_order.items[i]));
    table_print(&order);
}

void print_layout_text(invocation *call, const rm_layout_report *report) {
    const rm_packing *packing = &report->packing;
    output *out = &call->out;
    print_class_heading(call, report->cls, report->image);
    text_line(out,
              "uses %" PRIu64 " bytes, instance size %" PRIu64 ", malloc size %" PRIu64
              " (predicted%s%s)",
              packing->layout->used, packing->size->instance_size, packing->malloc_size,
              packing->zone ? " for " : "", packing->zone ? packing->zone : "");

    picture p = {.call = call,
                 .table = {.out = out,
                           .indent = 2,
                           .styles = {[MARK] = STYLE_NAME},
                           .aligns_right = {[OFFSET] = true, [SIZE] = true}}};
    table_add(&p.table, (table_row){.cells = {NULL, "offset", "size", "declared", "ivar", "type"},
                                    .style = STYLE_QUIET});
    add_header(&p, report);
    add_ivars(&p, report);
    bool is_waiting = packing->size->is_provisional;
    add_gap(&p, is_waiting ? '?' : '.', packing->size->instance_size,
            is_waiting ? "not laid out yet" : "padding");
    add_gap(&p, '~', packing->malloc_size, "malloc slack");
    add_unplaced(&p, packing);

    text_end_line(out);
    print_byte_map(call, p.spans.items, p.spans.count);
    text_end_line(out);
    table_print(&p.table);
    print_advice(call, packing);
}
