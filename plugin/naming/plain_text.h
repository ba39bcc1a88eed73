// Undoes what editors, web pages and input methods do to ASCII: typographic quotes and dashes,
// full-width characters, and spaces that are wide, unbreakable or invisible.
#pragma once

#include "plugin/output/output.h"

// The text as if it had been typed plainly. Typographic quotes are dropped, as LLDB drops plain
// ones. Other characters, and bytes that are not UTF-8, stay.
const char *plain_text(rm_arena *arena, const char *typed);
// What follows the first character of `typed` whose plain form is `plain`; "" when there is none.
const char *text_after(rm_arena *arena, const char *typed, char plain);

// The length in bytes of the quote, plain or typographic, that `text` starts with; or 0.
size_t quote_length(const char *text);
// The same for a space that is not ASCII's, and at which LLDB therefore splits no words.
size_t unicode_space_length(const char *text);
