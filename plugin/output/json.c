#include "plugin/output/json.h"

#include <math.h>
#include <stdio.h>

static void put_quoted(output *out, const char *bytes, size_t length) {
    output_append_string(out, "\"");
    for (size_t done = 0; done < length;) {
        size_t plain = plain_prefix(bytes + done, length - done);
        output_append(out, bytes + done, plain);
        done += plain;
        if (done == length)
            break;
        character c = next_character(bytes + done, length - done);
        if (c.is_safe) {
            if (c.code == '"' || c.code == '\\')
                output_append_string(out, "\\");
            output_append(out, bytes + done, c.length);
        } else {
            char escaped[8];
            snprintf(escaped, sizeof escaped, "\\u%04x", c.is_valid ? (uint16_t)c.code : 0xfffd);
            output_append_string(out, escaped);
        }
        done += c.length;
    }
    output_append_string(out, "\"");
}

static void start_value(output *out, const char *key) {
    if (out->needs_comma)
        output_append_string(out, ", ");
    if (key) {
        put_quoted(out, key, strlen(key));
        output_append_string(out, ": ");
    }
    out->needs_comma = true;
}

static void literal(output *out, const char *key, const char *value) {
    start_value(out, key);
    output_append_string(out, value);
}

void json_open_object(output *out, const char *key) {
    literal(out, key, "{");
    out->needs_comma = false;
}

void json_close_object(output *out) {
    output_append_string(out, "}");
    out->needs_comma = true;
}

void json_open_array(output *out, const char *key) {
    literal(out, key, "[");
    out->needs_comma = false;
}

void json_close_array(output *out) {
    output_append_string(out, "]");
    out->needs_comma = true;
}

void json_null(output *out, const char *key) {
    literal(out, key, "null");
}

void json_bool(output *out, const char *key, bool value) {
    literal(out, key, value ? "true" : "false");
}

// Listings write millions of numbers, which printf would dominate.
static void put_digits(output *out, uint64_t value, unsigned base, size_t least) {
    char digits[20], *end = digits + sizeof digits, *start = end;
    do {
        *--start = "0123456789abcdef"[base == 16 ? value % 16 : value % 10];
        value = base == 16 ? value / 16 : value / 10;
    } while (value || (size_t)(end - start) < least);
    output_append(out, start, (size_t)(end - start));
}

void json_count(output *out, const char *key, uint64_t value) {
    start_value(out, key);
    put_digits(out, value, 10, 1);
}

void json_count_if(output *out, const char *key, bool is_known, uint64_t value) {
    if (is_known)
        json_count(out, key, value);
    else
        json_null(out, key);
}

void json_integer(output *out, const char *key, __int128 value, bool is_signed) {
    if (value >= 0 && value <= UINT64_MAX)
        json_count(out, key, (uint64_t)value);
    else
        literal(out, key, format_integer(out->arena, value, is_signed));
}

void json_real(output *out, const char *key, double value, bool is_single) {
    const char *digits = format_real(out->arena, value, is_single);
    if (isfinite(value))
        literal(out, key, digits);
    else
        json_string(out, key, digits);
}

void json_string(output *out, const char *key, const char *string) {
    json_text(out, key, (rm_text){.bytes = string, .length = string ? strlen(string) : 0});
}

void json_text(output *out, const char *key, rm_text text) {
    start_value(out, key);
    if (text.bytes)
        put_quoted(out, text.bytes, text.length);
    else
        output_append_string(out, "null");
}

static void hex_string(output *out, const char *key, uint64_t value, size_t least) {
    literal(out, key, "\"0x");
    put_digits(out, value, 16, least);
    output_append_string(out, "\"");
}

void json_address(output *out, const char *key, uint64_t address) {
    hex_string(out, key, address, 1);
}

void json_address_or_null(output *out, const char *key, uint64_t address) {
    if (address)
        json_address(out, key, address);
    else
        json_null(out, key);
}

void json_word(output *out, const char *key, uint64_t word) {
    hex_string(out, key, word, 16);
}
