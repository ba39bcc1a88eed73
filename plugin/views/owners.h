// How the references to one object or block are listed.
#pragma once

#include "plugin/command.h"

enum { REFERENCES_IN_TEXT = 40 };

// The strength, the holder's address, and `what`.
void add_holding_row(invocation *call, table *rows, const rm_holding *holding, const char *what);
// Rows that would look the same print once, with their number.
void print_references(invocation *call, const rm_owners *found, uint64_t limit);

void json_owner(invocation *call, const rm_owner *owner);
// A pool is listed once for each release that it holds.
void json_owners(invocation *call, const char *key, const rm_owners *found, uint64_t limit);
