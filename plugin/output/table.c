#include "plugin/output/table.h"

// A wider cell pushes the rest of its row along, instead of widening its column for all.
enum { GAP = 2, WIDEST_COLUMN = 32 };

void table_add(table *table, table_row row) {
    RM_PUSH(table->out->arena, table->rows, row);
}

static size_t cell_count(const table_row *row) {
    size_t count = TABLE_MAX_COLUMNS;
    while (count > 0 && !(row->cells[count - 1] && row->cells[count - 1][0]))
        count--;
    return count;
}

static void print_cell(output *out, size_t start, style style, const char *cell, size_t width) {
    if (out->column > 0 && start < out->column + GAP)
        start = out->column + GAP;
    // A cell that starts left of this column has room to wrap where it is. Any other moves to the
    // next line, against the right edge.
    size_t wrap_column = out->width * 2 / 5;
    if (!text_fits(out, start + width) && start > wrap_column) {
        if (out->column > 0)
            text_end_line(out);
        start = text_fits(out, wrap_column + width) ? out->width - width : wrap_column;
    }
    text_pad_to(out, start);
    text_wrapped_styled(out, start, style, cell);
}

// Breaks the name only after a bracket or a comma.
static void print_type(output *out, size_t start, style style, const char *name) {
    text_pad_to(out, start);
    while (*name) {
        size_t length = strcspn(name, "<,");
        length += name[length] != '\0';
        const char *part = rm_copy_string(out->arena, name, length);
        if (out->column > start + GAP && !text_fits(out, out->column + text_width(part))) {
            text_end_line(out);
            text_pad_to(out, start + GAP);
            part += strspn(part, " ");
        }
        text_wrapped_styled(out, start + GAP, style, part);
        name += length;
    }
}

// The columns that a row's cells take from `first` on, with no more than a gap between them.
static size_t packed_width(const size_t *cell_widths, size_t first, size_t count) {
    size_t total = 0;
    for (size_t i = first; i < count; i++)
        if (cell_widths[i] > 0)
            total += cell_widths[i] + (total > 0 ? GAP : 0);
    return total;
}

static void print_row(const table *table, const table_row *row, const size_t *widths) {
    output *out = table->out;
    size_t count = cell_count(row), cell_widths[TABLE_MAX_COLUMNS] = {0};
    for (size_t i = 0; i < count; i++)
        cell_widths[i] = row->cells[i] ? text_width(row->cells[i]) : 0;

    const char *last = count ? row->cells[count - 1] : NULL;
    bool has_type = table->ends_with_type && last && strchr(last, '<');
    size_t column_start = table->indent;
    for (size_t i = 0; i < count; i++) {
        size_t start = column_start, width = cell_widths[i];
        column_start += widths[i] ? widths[i] + GAP : 0;
        if (width == 0)
            continue;
        if (table->aligns_right[i] && width < widths[i])
            start += widths[i] - width;
        style style = row->style ? row->style : table->styles[i];
        if (has_type && i == count - 1 && !text_fits(out, start + width) &&
            start < out->width / 2) {
            print_type(out, start, style, row->cells[i]);
            break;
        }
        // A cell starts left of its column if that keeps the rest of the row on this line.
        size_t rest = packed_width(cell_widths, i, count);
        if (!has_type && !text_fits(out, start + rest) &&
            text_fits(out, out->column + GAP + rest) && out->column > 0)
            start = out->width - rest;
        print_cell(out, start, style, row->cells[i], width);
    }
    text_end_line(out);
}

size_t table_widen(size_t column_width, const char *cell) {
    size_t width = cell ? text_width(cell) : 0;
    return width > column_width && width <= WIDEST_COLUMN ? width : column_width;
}

void table_print(table *table) {
    size_t widths[TABLE_MAX_COLUMNS] = {0};
    for (size_t r = 0; r < table->rows.count; r++) {
        const table_row *row = &table->rows.items[r];
        size_t count = cell_count(row);
        if (row->spans && count > 0)
            count--; // a cell that spans columns widens none of them
        for (size_t i = 0; i < count; i++)
            widths[i] = table_widen(widths[i], row->cells[i]);
    }
    for (size_t r = 0; r < table->rows.count; r++)
        print_row(table, &table->rows.items[r], widths);
    table->rows.count = 0;
}
