#include "plugin/naming/near.h"

#include <ctype.h>
#include <strings.h>

enum { LONGEST_NAME = 127 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, changes and swaps of neighbours, ignoring case. Gives up past `allowed`.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length,
                            size_t allowed) {
    // Each row of the table of distances needs only the two before it.
    size_t rows[3][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        size_t row_best = i;
        for (size_t j = 1; j <= b_length; j++) {
            if (i == 0) {
                row[j] = j;
                continue;
            }
            size_t by_insertion_or_deletion = rm_min(above[j], row[j - 1]) + 1;
            size_t by_change = above[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
            row[j] = rm_min(by_insertion_or_deletion, by_change);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = rm_min(row[j], two_above[j - 2] + 1);
            row_best = rm_min(row_best, row[j]);
        }
        if (row_best > allowed)
            return row_best;
    }
    return rows[a_length % 3][b_length];
}

// SIZE_MAX when the name is not close.
static size_t distance_to(const char *typed, const char *name) {
    size_t typed_length = strlen(typed), length = strlen(name);
    size_t allowed = rm_min(1 + typed_length / 4, 3);
    if (typed_length <= LONGEST_NAME && length <= LONGEST_NAME &&
        typed_length <= length + allowed && length <= typed_length + allowed) {
        size_t distance = edit_distance(typed, typed_length, name, length, allowed);
        if (distance <= allowed && distance < typed_length)
            return distance;
    }
    // A name cut short, or without its prefix or module.
    bool is_part = typed_length >= 3 && length > typed_length &&
                   (strncasecmp(typed, name, typed_length) == 0 ||
                    strcasecmp(typed, name + length - typed_length) == 0);
    return is_part ? allowed + length - typed_length : SIZE_MAX;
}

void consider_name(near_names *near, const char *name) {
    size_t distance = distance_to(near->typed, name), place = near->count;
    if (distance == SIZE_MAX)
        return;
    for (size_t i = near->count; i-- > 0;) {
        if (strcmp(near->best[i].name, name) == 0)
            return;
        if (near->best[i].distance > distance)
            place = i;
    }
    if (place == NEAR_NAMES)
        return;
    near->count = rm_min(near->count + 1, NEAR_NAMES);
    memmove(near->best + place + 1, near->best + place,
            (near->count - place - 1) * sizeof near->best[0]);
    near->best[place].name = name;
    near->best[place].distance = distance;
}

const char *list_separator(size_t index, size_t count) {
    if (index == 0)
        return "";
    return index + 1 == count ? " or " : ", ";
}

const char *suggest_names(rm_arena *arena, const near_names *near) {
    const char *names = "";
    for (size_t i = 0; i < near->count; i++)
        names =
            rm_format(arena, "%s%s%s", names, list_separator(i, near->count), near->best[i].name);
    return near->count ? rm_format(arena, "; did you mean %s?", names) : "";
}
