#include "runtime_model/base/date.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { SECONDS_FROM_1970_TO_2001 = 978307200 };
#define MOST_SECONDS 1e16 // beyond these, a year does not fit an int

bool rm_spell_date(double seconds, char *text, size_t size) {
    if (!(fabs(seconds) < MOST_SECONDS))
        return false;
    time_t whole = (time_t)floor(seconds) + SECONDS_FROM_1970_TO_2001;
    struct tm parts;
    if (!gmtime_r(&whole, &parts))
        return false;
    return snprintf(text, size, "%04d-%02d-%02dT%02d:%02d:%02dZ", parts.tm_year + 1900,
                    parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min,
                    parts.tm_sec) < (int)size;
}
