// Text for people. Control characters are escaped wherever they occur, in formats too: only
// text_line, text_end_line and wrapping end a line, and only text_style makes an escape code.
#pragma once

#include "plugin/output/output.h"

typedef enum style {
    STYLE_PLAIN,
    STYLE_NAME,    // classes and the answer itself
    STYLE_ADDRESS, // addresses and raw words
    STYLE_QUIET,   // padding, headings, remarks
    STYLE_WARNING,
} style;

// The width to give an output, for a terminal of this many columns.
size_t text_usable_width(size_t terminal_width);
// Whether this many columns fit on a line.
bool text_fits(const output *out, size_t columns);

void text(output *out, const char *format, ...) RM_PRINTF(2);
void text_line(output *out, const char *format, ...) RM_PRINTF(2);
void text_end_line(output *out);
// Writes a string in a style, then goes back to plain.
void text_styled(output *out, style style, const char *string);
void text_style(output *out, style style);
void text_pad_to(output *out, size_t column);
// Breaks lines between words, and goes on at `indent`. A word that does not fit there starts
// further left, and only one that is longer than a whole line is split.
void text_wrapped(output *out, size_t indent, const char *string);
// The same in a style, and as a whole line.
void text_wrapped_styled(output *out, size_t indent, style style, const char *string);
void text_paragraph(output *out, size_t indent, const char *string);
// The columns that a string takes once it is escaped.
size_t text_width(const char *string);

// In double quotes with C escapes, cut with "..." after `limit` characters.
const char *text_quote(rm_arena *arena, rm_text quoted, size_t limit);
