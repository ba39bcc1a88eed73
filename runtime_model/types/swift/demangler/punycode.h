// Identifiers that are not ASCII: RFC 3492, with "_" as the delimiter and "A" to "J" as the digits.
#pragma once

#include "runtime_model/base/arena.h"
#include "runtime_model/base/bytes.h"

// UTF-8, or null when it is malformed.
const char *rm_decode_punycode(rm_arena *arena, rm_text encoded);
