// Foundation's dates, which count seconds from the start of 2001.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Writes "2018-01-05T18:48:32Z". False for what is no date, or does not fit.
bool rm_spell_date(double seconds, char *text, size_t size);
