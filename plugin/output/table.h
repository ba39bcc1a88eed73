// Aligned columns within the output's width. A row that is too wide gives up its alignment first,
// and only then goes on to another line.
#pragma once

#include "plugin/output/text.h"

enum { TABLE_MAX_COLUMNS = 8 };

typedef struct table_row {
    const char *cells[TABLE_MAX_COLUMNS]; // null is empty; the strings must outlive the table
    style style;                          // unless plain, overrides those of the columns
    bool spans;                           // its last cell runs on over the columns after it
} table_row;

typedef struct table {
    output *out;
    size_t indent;
    style styles[TABLE_MAX_COLUMNS];
    bool aligns_right[TABLE_MAX_COLUMNS];
    bool ends_with_type; // a generic type in a row's last cell wraps within its column
    RM_ARRAY(table_row) rows;
} table;

void table_add(table *table, table_row row);
#define TABLE_ROW(table, ...) table_add(table, (table_row){.cells = {__VA_ARGS__}})

// The width of a column once it has this cell too.
size_t table_widen(size_t column_width, const char *cell);

// Prints the rows and empties the table.
void table_print(table *table);
