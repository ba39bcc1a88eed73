// --limit, for the commands whose lists can be long.
#pragma once

#include "plugin/command.h"

#define NO_LIMIT UINT64_MAX

// How many items each list may show. Without --limit that is `text_default` for text, and NO_LIMIT
// for JSON.
bool read_list_limit(invocation *call, uint64_t text_default, uint64_t *limit);
// Notes that the JSON list under `key` was cut, if it was.
void note_cut_list(invocation *call, const char *key, uint64_t limit, uint64_t total);
// Prints "... and 3 more instances", if the text list was cut.
void print_cut_list(invocation *call, size_t indent, const char *noun, uint64_t limit,
                    uint64_t total);
