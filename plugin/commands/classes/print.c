#include "plugin/commands/classes/classes.h"

#include "plugin/answer.h"

// Not a `table`, which would keep a formatted copy of every cell of some 50,000 classes.
enum { GAP = 2, WIDEST_NAME = 34, WIDEST_SUPERCLASS = 22, NUMBER_WIDTH = 8 };

typedef struct columns {
    int address_width;
    size_t name, superclass, module;
} columns;

static size_t widen(size_t width, const char *cell, size_t limit) {
    size_t needed = cell && width < limit ? strnlen(cell, limit) : 0;
    return needed > width ? needed : width;
}

static columns lay_out_columns(invocation *call, const class_listing *listing) {
    size_t name = strlen("class"), superclass = strlen("superclass");
    uint64_t address_bits = UINT32_MAX;
    for (size_t i = 0; i < listing->rows.count; i++) {
        name = widen(name, listing->rows.items[i].name, WIDEST_NAME);
        superclass = widen(superclass, listing->rows.items[i].superclass, WIDEST_SUPERCLASS);
        address_bits |= listing->rows.items[i].address;
    }
    size_t address = strlen(FORMAT(call, RM_ADDRESS, address_bits));
    size_t number_count = listing->shows_padding ? 2 : 1;
    columns at = {.address_width = (int)address};
    at.name = address + number_count * NUMBER_WIDTH + GAP;
    at.superclass = at.name + name + GAP;
    at.module = at.superclass + superclass + GAP;
    return at;
}

static void print_cell(output *out, size_t column, const columns *at, style style,
                       const char *cell) {
    size_t start = column > out->column + GAP ? column : out->column + GAP;
    size_t width = text_width(cell);
    if (column > at->name && !text_fits(out, start + width)) {
        if (text_fits(out, out->column + GAP + width)) {
            start = out->width - width;
        } else {
            text_end_line(out);
            start = text_fits(out, column + width) ? column : at->name + GAP;
        }
    }
    text_pad_to(out, start);
    text_wrapped_styled(out, at->name + GAP, style, cell);
}

static void print_number(output *out, bool is_known, uint64_t number) {
    if (is_known)
        text(out, " %*" PRIu64, NUMBER_WIDTH - 1, number);
    else
        text(out, "%*s", NUMBER_WIDTH, "?");
}

static void print_heading(output *out, const class_listing *listing, const columns *at) {
    text_style(out, STYLE_QUIET);
    text(out, "%-*s%*s", at->address_width, "address", NUMBER_WIDTH, "size");
    if (listing->shows_padding)
        text(out, "%*s", NUMBER_WIDTH, "padding");
    print_cell(out, at->name, at, STYLE_QUIET, "class");
    print_cell(out, at->superclass, at, STYLE_QUIET, "superclass");
    print_cell(out, at->module, at, STYLE_QUIET, "module");
    text_end_line(out);
}

static const char *describe_superclass(const rm_class_summary *row) {
    if (row->is_disowned)
        return "(disowned)";
    if (row->is_stub)
        return "(stub)";
    if (row->superclass)
        return row->superclass;
    // Without a size, the superclass may be one that could not be read, or that Swift has yet to
    // set.
    return row->has_size && !row->is_provisional ? "-" : "?";
}

static void print_row(output *out, const class_listing *listing, const columns *at,
                      const rm_class_summary *row) {
    text_style(out, STYLE_ADDRESS);
    text(out, "%-#*" PRIx64, at->address_width, row->address);
    text_style(out, STYLE_PLAIN);
    print_number(out, row->has_size && !row->is_provisional, row->instance_size);
    if (listing->shows_padding)
        print_number(out, row->has_padding, row->padding);
    print_cell(out, at->name, at, STYLE_NAME, row->name);
    print_cell(out, at->superclass, at, STYLE_PLAIN, describe_superclass(row));
    print_cell(out, at->module, at, STYLE_QUIET, row->image ? row->image : "(run time)");
    text_end_line(out);
}

static void json_row(output *out, const class_listing *listing, const rm_class_summary *row) {
    json_open_object(out, NULL);
    json_string(out, "name", row->is_nameless ? NULL : row->name);
    if (row->runtime_name && row->runtime_name != row->name)
        json_string(out, "mangled_name", row->runtime_name);
    json_address(out, "address", row->address);
    json_string(out, "superclass", row->superclass);
    json_string(out, "module", row->image);
    json_count_if(out, "instance_size", row->has_size, row->instance_size);
    if (listing->shows_padding)
        json_count_if(out, "padding", row->has_padding, row->padding);
    json_bool(out, "realized", row->is_realized);
    if (row->is_disowned)
        json_bool(out, "disowned", true);
    if (row->is_stub)
        json_bool(out, "stub", true);
    if (row->is_provisional)
        json_bool(out, "provisional", true);
    json_close_object(out);
}

static void print_json(invocation *call, const class_listing *listing) {
    json_open_array(&call->out, "classes");
    for (size_t i = 0; i < listing->rows.count; i++) {
        json_row(&call->out, listing, &listing->rows.items[i]);
        flush_long_json(call);
    }
    json_close_array(&call->out);
}

static void print_text(invocation *call, const class_listing *listing) {
    output *out = &call->out;
    size_t count = listing->rows.count, realized = 0;
    if (count == 0) {
        text_line(out, "no classes");
        return;
    }
    columns at = lay_out_columns(call, listing);
    print_heading(out, listing, &at);
    for (size_t i = 0; i < count; i++) {
        print_row(out, listing, &at, &listing->rows.items[i]);
        if (listing->rows.items[i].is_realized)
            realized++;
    }
    text_line(out, "%zu class%s, %zu realized", count, count == 1 ? "" : "es", realized);
}

void print_listing(invocation *call, const class_listing *listing) {
    if (call->json)
        print_json(call, listing);
    else
        print_text(call, listing);
}
