#include "plugin/naming/near.h"
#include "plugin/naming/number.h"
#include "plugin/output/json.h"
#include "plugin/output/table.h"
#include "tests/unit/check.h"

#include <math.h>

TEST(text_escapes_what_could_move_a_terminal) {
    output out = {.arena = test_arena};
    text(&out, "%s", "a\033[2J\n\xc2\x9b\xff\xe2\x80\xae\xc3\xa9");
    CHECK_STRING(output_string(&out), "a\\x1b[2J\\n\\u009b\\xff\\u202e\xc3\xa9");
    CHECK_STRING(text_quote(test_arena, (rm_text){"\"\\\0z", 4, false}, 40), "\"\\\"\\\\\\x00z\"");
}

TEST(json_stays_valid) {
    output out = {.arena = test_arena};
    json_open_array(&out, NULL);
    json_string(&out, NULL, "\"\\\n\xff\xed\xa0\x80\xf0\x9f\xa4\xaf");
    json_real(&out, NULL, NAN, false);
    json_real(&out, NULL, -INFINITY, false);
    json_real(&out, NULL, 0.1f, true);
    json_real(&out, NULL, 1e300, false);
    json_count(&out, NULL, UINT64_MAX);
    json_integer(&out, NULL, INT64_MIN, true);
    json_close_array(&out);
    CHECK_STRING(output_string(&out),
                 "[\"\\\"\\\\\\u000a\\ufffd\\ufffd\\ufffd\\ufffd\xf0\x9f\xa4\xaf\", \"nan\", "
                 "\"-inf\", 0.1, 1e+300, 18446744073709551615, -9223372036854775808]");
}

TEST(no_table_line_is_wider_than_the_page) {
    uint64_t seed = 7;
    output out = {.arena = test_arena, .width = 100};
    table rows = {.out = &out};
    for (int i = 0; i < 300; i++) {
        table_row row = {0};
        for (size_t column = 0; column < 6; column++) {
            size_t length = next_random(&seed) % (i % 5 ? 30 : 150);
            char *cell = rm_alloc(test_arena, length + 1, 1);
            for (size_t k = 0; k < length; k++)
                cell[k] = "abcdefg \033"[next_random(&seed) % 9];
            row.cells[column] = cell;
        }
        table_add(&rows, row);
    }
    table_print(&rows);
    for (const char *line = output_string(&out); *line; line += strcspn(line, "\n") + 1)
        CHECK(strcspn(line, "\n") <= out.width);
}

TEST(a_row_gives_up_its_alignment_before_it_wraps) {
    output out = {.arena = test_arena, .width = 24};
    table rows = {.out = &out};
    TABLE_ROW(&rows, "a_long_first_cell", "1");
    TABLE_ROW(&rows, "short", "a remark");
    table_print(&rows);
    CHECK_STRING(output_string(&out), "a_long_first_cell  1\nshort           a remark\n");
}

TEST(a_word_printed_in_pieces_moves_as_one) {
    output out = {.arena = test_arena, .width = 20, .use_color = true};
    text(&out, "a dozen chars ");
    text_styled(&out, STYLE_NAME, "Person");
    text_line(&out, ", 16 B");
    CHECK_STRING(output_string(&out), "a dozen chars\n    \033[1mPerson\033[0m, 16 B\n");
}

TEST(only_a_word_longer_than_a_line_is_split) {
    output out = {.arena = test_arena, .width = 20};
    text_paragraph(&out, 8, "isa 0x011d800100008a11 abcdefghijklmnopqrstuvwxyz");
    CHECK_STRING(
        output_string(&out),
        "isa\n  0x011d800100008a11\n        abcdefghijkl\n        mnopqrstuvwx\n        yz\n");
}

static const char *without_white_space(const char *string) {
    output kept = {.arena = test_arena};
    for (; *string; string++)
        if (*string != ' ' && *string != '\n')
            output_append(&kept, string, 1);
    return output_string(&kept);
}

TEST(wrapping_fits_any_width_and_loses_nothing) {
    uint64_t seed = 11;
    for (size_t width = 20; width < 140; width++) {
        output wrapped = {.arena = test_arena, .width = width}, plain = {.arena = test_arena};
        for (int i = 0; i < 100; i++) {
            char piece[60] = "";
            size_t length = next_random(&seed) % sizeof piece;
            const char *letters = i % 4 ? "abcde  \033" : "abcdefg\033";
            for (size_t k = 0; k < length; k++)
                piece[k] = letters[next_random(&seed) % 8];
            text_wrapped(&wrapped, next_random(&seed) % 150, piece);
            text(&plain, "%s", piece);
            if (i % 9 == 0)
                text_end_line(&wrapped);
        }
        text_end_line(&wrapped);
        const char *lines = output_string(&wrapped);
        CHECK_STRING(without_white_space(lines), without_white_space(output_string(&plain)));
        for (const char *line = lines; *line; line += strcspn(line, "\n") + 1)
            CHECK(strcspn(line, "\n") <= width);
    }
}

TEST(numbers_are_read_as_people_paste_them) {
    static const char *const spellings[] = {
        "0x6000ab",  "0X6000AB",    "6291627",          "6000ab",
        "0x60_00ab", "0x6000abULL", "00000000006000ab", "0b11000000000000010101011"};
    uint64_t number;
    for (size_t i = 0; i < RM_COUNT_OF(spellings); i++) {
        CHECK(!parse_number(spellings[i], strlen(spellings[i]), &number));
        CHECK_EQUAL(number, 0x6000ab);
    }
    CHECK(!parse_number("-2", 2, &number) && number == UINT64_MAX - 1);
    CHECK_CONTAINS(parse_number("0000000100008338", 16, &number), "hex or decimal");
    CHECK_CONTAINS(parse_number("0x10000000000000000", 19, &number), "64 bits");
    CHECK_CONTAINS(parse_number("0x", 2, &number), "not a number");
}

TEST(near_names_come_closest_first) {
    near_names near = {.typed = "preson"};
    static const char *const names[] = {"persons", "unrelated", "person", "Person", "person"};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++)
        consider_name(&near, names[i]);
    CHECK_STRING(suggest_names(test_arena, &near), "; did you mean person, Person or persons?");
}
