// How cycles, owners and leaks put a retain cycle and its fix into words.
#pragma once

#include "plugin/command.h"

// "Client._upload -> Upload._completion -> block at uploads.m:31 -> Client"
const char *describe_cycle(invocation *call, const rm_explained_cycle *cycle);
// "capture the Client weakly at uploads.m:31"
const char *describe_fix(invocation *call, const rm_fix *fix);
// The same as {"text", "file", "line"}.
void json_fix(invocation *call, const char *key, const rm_fix *fix);
// "leaked", "perhaps leaked" or "still reachable".
const char *describe_leak(rm_leak leak);
// true, null or false.
void json_leak(output *out, const char *key, rm_leak leak);
// What the counts say for a possible cycle, or null.
const char *describe_count_evidence(const rm_explained_cycle *cycle);
