// What a string, a number, a date, data, a URL or a collection stands for.
#pragma once

#include "plugin/command.h"

// "(int)42", "YES", "12 bytes" or "3 elements"; null when there is no value. Without `has_type`, a
// number is "42".
const char *describe_object_value(invocation *call, const rm_object_value *value, bool has_type);
// The same with a string's text, and with the first bytes of data.
const char *describe_summary(invocation *call, rm_text text, const rm_object_value *value,
                             size_t most_characters);

// "text" and "text_is_cut", where they apply.
void json_cut_text(output *out, rm_text text);
// The value under `key`, with "value_type"; for a collection, "count". Nothing when there is none.
void json_object_value(invocation *call, const char *key, const rm_object_value *value);
