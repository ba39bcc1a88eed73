#include "plugin/heap/options.h"

#include "plugin/arguments.h"
#include "plugin/naming/number.h"

#include <strings.h>

// Also as `memory region` prints one: [0x1000-0x2000)
static bool parse_range(const char *typed, rm_range *range) {
    const char *first = typed + strspn(typed, "[ ");
    size_t first_length = strcspn(first, "-.:,+ ");
    size_t between = strspn(first + first_length, "-.:,+ <");
    const char *second = first + first_length + between;
    size_t second_length = strcspn(second, ")] ");
    uint64_t end;
    if (!first_length || !second_length ||
        second[second_length + strspn(second + second_length, ")] ")] ||
        parse_number(first, first_length, &range->start) ||
        parse_number(second, second_length, &end))
        return false;
    end += memchr(first + first_length, '+', between) ? range->start : 0;
    range->size = end - range->start;
    return end > range->start && range->start < RM_ADDRESS_LIMIT;
}

// Not strtod, whose decimal point is the locale's.
static bool parse_seconds(const char *typed, double *seconds) {
    double unit = 0;
    for (*seconds = 0; *typed && strcmp(typed, "s") != 0; typed++) {
        if (*typed == '.' && unit == 0) {
            unit = 1;
            continue;
        }
        if (*typed < '0' || *typed > '9')
            return false;
        unit /= 10;
        *seconds = unit > 0 ? *seconds + unit * (*typed - '0') : 10 * *seconds + (*typed - '0');
    }
    return *seconds > 0;
}

static bool parse_mode(const char *typed, rm_scan_mode *mode) {
    static const char *const names[] = {
        [RM_SCAN_DEFAULT] = "default", [RM_SCAN_ALL] = "all", [RM_SCAN_GUESS] = "guess"};
    for (size_t i = 0; i < RM_COUNT_OF(names); i++)
        if (strcasecmp(typed, names[i]) == 0) {
            *mode = (rm_scan_mode)i;
            return true;
        }
    return false;
}

bool read_scan_options(invocation *call, scan_options *options) {
    const char *range = option_value(call, "--range"), *timeout = option_value(call, "--timeout");
    const char *mode = option_value(call, "--scan");
    *options = (scan_options){0};
    if (mode && !parse_mode(mode, &options->scope.mode))
        return fail(call, "--scan takes all, guess or default, not '%s'", mode);
    if (range && !parse_range(range, &options->scope.range))
        return fail(call,
                    "--range takes START-END or START+SIZE as one word, with the end above the "
                    "start, not '%s'",
                    range);
    return !timeout || parse_seconds(timeout, &options->timeout) ||
           fail(call, "--timeout takes seconds above 0, such as 30 or 0.5, not '%s'", timeout);
}
