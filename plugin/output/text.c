#include "plugin/output/text.h"

#include <stdio.h>

enum {
    CONTINUATION = 4,     // the indent of a wrapped line, where the caller gives none
    NARROWEST_WIDTH = 20, // holds a 64-bit word in hex
};

size_t text_usable_width(size_t terminal_width) {
    return terminal_width > NARROWEST_WIDTH ? terminal_width : NARROWEST_WIDTH;
}

bool text_fits(const output *out, size_t columns) {
    return out->width == 0 || columns <= out->width;
}

// East Asian scripts and emoji take two columns. Not wcwidth, which depends on the locale.
static size_t columns_of(uint32_t code) {
    static const uint32_t wide[][2] = {{0x1100, 0x115f}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},
                                       {0xf900, 0xfaff}, {0xfe30, 0xfe6f},   {0xff00, 0xff60},
                                       {0xffe0, 0xffe6}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};
    for (size_t i = 0; i < RM_COUNT_OF(wide); i++)
        if (code >= wide[i][0] && code <= wide[i][1])
            return 2;
    return 1;
}

// Returns the length, which is at most 6.
static size_t escape(character c, char escaped[8]) {
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (c.code < sizeof letters && letters[c.code])
        return (size_t)snprintf(escaped, 8, "\\%c", letters[c.code]);
    if (c.length == 1)
        return (size_t)snprintf(escaped, 8, "\\x%02x", (uint8_t)c.code);
    return (size_t)snprintf(escaped, 8, "\\u%04x", (uint16_t)c.code);
}

// Writes to `out` unless it is null, for at most `room` columns but at least one character.
// Returns the bytes consumed, and adds the columns used to `width`.
static size_t put(output *out, const char *bytes, size_t length, size_t room, size_t *width) {
    size_t done = 0, used = 0;
    while (done < length) {
        char escaped[8];
        const char *shown = bytes + done;
        size_t left = room > used ? room - used : 0;
        size_t taken = plain_prefix(shown, length - done < left ? length - done : left);
        size_t shown_length = taken, columns = taken;
        if (taken == 0) {
            character c = next_character(shown, length - done);
            taken = c.length;
            shown_length = c.is_safe ? c.length : escape(c, escaped);
            columns = c.is_safe ? columns_of(c.code) : shown_length;
            shown = c.is_safe ? shown : escaped;
        }
        if (done > 0 && columns > left)
            break;
        if (out)
            output_append(out, shown, shown_length);
        done += taken;
        used += columns;
    }
    *width += used;
    return done;
}

__attribute__((format(printf, 2, 0))) static void put_formatted(output *out, const char *format,
                                                                va_list arguments) {
    char *string = rm_vformat(out->arena, format, arguments);
    text_wrapped(out, CONTINUATION, string);
    rm_release(out->arena, string);
}

void text(output *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_formatted(out, format, arguments);
    va_end(arguments);
}

void text_line(output *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_formatted(out, format, arguments);
    va_end(arguments);
    text_end_line(out);
}

// The end of the current line, from its last space on. A word may be printed in several pieces, as
// a name and then a comma, so this is the part that must move with the next piece.
typedef struct line_tail {
    size_t start; // an index in the output's bytes
    size_t width;
} line_tail;

static line_tail find_tail(const output *out) {
    const char *bytes = out->bytes.items;
    size_t end = out->bytes.count;
    line_tail tail = {.start = end};
    while (tail.start > 0 && bytes[tail.start - 1] != ' ' && bytes[tail.start - 1] != '\n')
        tail.start--;
    bool is_in_style_code = false;
    for (size_t i = tail.start; i < end;) {
        character c = next_character(bytes + i, end - i);
        if (c.code == '\033')
            is_in_style_code = true;
        else if (is_in_style_code)
            is_in_style_code = c.code != 'm';
        else
            tail.width += columns_of(c.code);
        i += c.length;
    }
    return tail;
}

// Takes the tail, and the spaces before it, off the line. Returns a copy of the tail.
static char *cut_tail(output *out, line_tail tail) {
    char *copy = rm_format(out->arena, "%s", output_string(out) + tail.start);
    out->bytes.count = tail.start;
    out->column -= tail.width;
    while (out->column > 0 && out->bytes.items[out->bytes.count - 1] == ' ') {
        out->bytes.count--;
        out->column--;
    }
    return copy;
}

void text_end_line(output *out) {
    // Only spaces can run past the width, and only style codes can follow them.
    if (!text_fits(out, out->column)) {
        char *style_codes = cut_tail(out, find_tail(out));
        output_append_string(out, style_codes);
        rm_release(out->arena, style_codes);
    }
    output_append(out, "\n", 1);
    out->column = 0;
}

void text_style(output *out, style style) {
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_NAME] = "\033[1m",     [STYLE_ADDRESS] = "\033[36m",
        [STYLE_QUIET] = "\033[2m", [STYLE_WARNING] = "\033[33m",
    };
    if (out->use_color)
        output_append(out, codes[style], strlen(codes[style]));
}

void text_styled(output *out, style style, const char *string) {
    text_wrapped_styled(out, CONTINUATION, style, string);
}

void text_pad_to(output *out, size_t column) {
    static const char spaces[] = "                                ";
    if (!text_fits(out, column))
        column = out->width;
    while (out->column < column) {
        size_t count = column - out->column;
        count = count < sizeof spaces ? count : sizeof spaces - 1;
        output_append(out, spaces, count);
        out->column += count;
    }
}

// Moves the tail to `column` of a new line, or of this line if nothing else is on it.
static void move_tail(output *out, line_tail tail, size_t column) {
    char *copy = cut_tail(out, tail);
    if (out->column > 0)
        text_end_line(out);
    text_pad_to(out, column);
    output_append_string(out, copy);
    out->column += tail.width;
    rm_release(out->arena, copy);
}

// Fills as many lines as it takes with a word that is longer than one.
static void put_split_word(output *out, size_t indent, const char *word, size_t length) {
    while (length > 0) {
        size_t first_width = 0;
        put(NULL, word, length, 1, &first_width);
        if (!text_fits(out, out->column + first_width)) {
            text_end_line(out);
            text_pad_to(out, indent);
        }
        size_t done = put(out, word, length, out->width - out->column, &out->column);
        word += done;
        length -= done;
    }
}

static void put_word(output *out, size_t indent, const char *word, size_t length) {
    size_t width = 0;
    put(NULL, word, length, SIZE_MAX, &width);
    if (!text_fits(out, out->column + width)) {
        line_tail tail = find_tail(out);
        size_t whole_width = tail.width + width;
        if (!text_fits(out, whole_width)) {
            if (out->column - tail.width > indent && text_fits(out, indent + tail.width))
                move_tail(out, tail, indent);
            put_split_word(out, indent, word, length);
            return;
        }
        move_tail(out, tail, rm_min(indent, out->width - whole_width));
    }
    put(out, word, length, SIZE_MAX, &out->column);
}

void text_wrapped(output *out, size_t indent, const char *string) {
    // Nearly all text fits, so it is written first and taken back if it does not.
    size_t count = out->bytes.count, column = out->column;
    put(out, string, strlen(string), SIZE_MAX, &out->column);
    if (text_fits(out, out->column))
        return;
    out->bytes.count = count;
    out->column = column;
    // However deep the indent, it leaves room for some text.
    indent = rm_min(indent, out->width - rm_min(NARROWEST_WIDTH, out->width / 2));
    while (*string) {
        size_t spaces = strspn(string, " ");
        put(out, string, spaces, SIZE_MAX, &out->column);
        string += spaces;
        size_t length = strcspn(string, " ");
        if (length > 0)
            put_word(out, indent, string, length);
        string += length;
    }
}

void text_wrapped_styled(output *out, size_t indent, style style, const char *string) {
    if (style != STYLE_PLAIN)
        text_style(out, style);
    text_wrapped(out, indent, string);
    if (style != STYLE_PLAIN)
        text_style(out, STYLE_PLAIN);
}

void text_paragraph(output *out, size_t indent, const char *string) {
    text_wrapped(out, indent, string);
    text_end_line(out);
}

size_t text_width(const char *string) {
    size_t length = strlen(string);
    size_t width = plain_prefix(string, length);
    put(NULL, string + width, length - width, SIZE_MAX, &width);
    return width;
}

const char *text_quote(rm_arena *arena, rm_text quoted, size_t limit) {
    output out = {.arena = arena};
    output_append(&out, "\"", 1);
    size_t done = 0;
    while (done < quoted.length && out.column < limit) {
        if (quoted.bytes[done] == '"' || quoted.bytes[done] == '\\')
            output_append(&out, "\\", 1);
        done += put(&out, quoted.bytes + done, quoted.length - done, 1, &out.column);
    }
    bool is_cut = done < quoted.length || quoted.is_cut;
    output_append_string(&out, is_cut ? "\"..." : "\"");
    return output_string(&out);
}
