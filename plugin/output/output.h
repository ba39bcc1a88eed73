// The bytes that a command prints. text.h and json.h are the only ways to add to them, and both
// escape all they are given, so that nothing from the target can act as anything but text.
#pragma once

#include "runtime_model/runtime_model.h"

typedef struct output {
    rm_arena *arena;
    RM_ARRAY(char) bytes;
    bool use_color;
    size_t width;     // text: no line runs past this many columns; 0 for no wrapping
    size_t column;    // text: the width of the current line
    bool needs_comma; // JSON: a value came last
} output;

// Appends bytes as they are.
void output_append(output *out, const char *bytes, size_t length);
void output_append_string(output *out, const char *string);
// All bytes so far, as a C string that lasts until more are added.
const char *output_string(output *out);

typedef struct character {
    uint32_t code; // the byte itself when it is not valid UTF-8
    size_t length;
    bool is_valid;
    bool is_safe; // valid, and neither a control nor a change of text direction
} character;

// The character that `bytes` starts with; `length` is at least 1.
character next_character(const char *bytes, size_t length);
// How many bytes at the start are printable ASCII other than a quote or a backslash.
size_t plain_prefix(const char *bytes, size_t length);

// The fewest digits that give the value back, whatever the locale; "nan", "inf" or "-inf" too.
const char *format_real(rm_arena *arena, double value, bool is_single);
const char *format_integer(rm_arena *arena, __int128 value, bool is_signed);
// "0a1b", or with `spaced` "0a 1b".
const char *format_bytes(rm_arena *arena, const uint8_t *bytes, size_t count, bool spaced);
