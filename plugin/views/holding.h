// How owners and cycles show one reference.
#pragma once

#include "plugin/command.h"

// The steps of a path from a root that JSON lists when --limit is given.
#define MAX_PATH_STEPS 1000

// "Client._upload", "block in -[Client start], captured" or "stack of thread 1, main: upload".
const char *describe_holding(invocation *call, const rm_holding *holding);
// The holder alone: "Client", "block in -[Client start]" or "buffer".
const char *describe_node(invocation *call, const rm_holding *holding);
// "uploads.m:31"
const char *describe_source(invocation *call, rm_source_line source);
// "strong", "weak", "unretained", "unowned" or "unknown".
const char *describe_strength(rm_strength strength);
// The holder's address, or "" where it has none worth showing.
const char *describe_holder(invocation *call, const rm_holding *holding);
// "ivar", "block" and so on.
const char *holder_kind_name(rm_holder_kind kind);
