// Takes away what LLDB, a log or a crash report put around an object's address.
#pragma once

#include "plugin/command.h"

// The address that a pasted line is about. Any other text, such as a variable path, an expression
// or a class's name, comes back without its quotes and trailing punctuation. Returns null, after
// failing, when the line has several addresses and does not say which one is the object.
const char *unwrap_pasted(invocation *call, const char *typed);

// The same where a value is wanted: a line of `memory read` gives its first word, not its address.
const char *unwrap_pasted_value(invocation *call, const char *typed);
