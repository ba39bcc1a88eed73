// Which of the addresses in a line of a log or a crash report is the object.
// tests/e2e/data/pasted.tsv has real lines, with their sources.
#pragma once

#include "plugin/command.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

// The address that the line is about. `line` has no quotes, and one space between words. It comes
// back itself when it has no address, or is an expression. Returns null, after failing, when it has
// several and does not say which is the object. Sets the invocation's `pasted_class`.
const char *address_in_log_line(invocation *call, const char *line);

// The length of the "0x..." number that starts at `at` in `text`, or 0.
size_t hex_length(const char *text, const char *at);
// Whether the text has a hex number that is long enough to be an address.
bool has_address(const char *text);
