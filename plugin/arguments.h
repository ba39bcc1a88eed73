// A command's flags and operands.
#pragma once

#include "plugin/command.h"

extern const option common_options[];

// Flags may come anywhere, as `--depth 2` or `--depth=2`; `--` ends them. A flag or a choice may be
// cut to a prefix that no other has. Operands and values are stored as if typed plainly (see
// plain_text.h), except the value of a flag that takes a FILE.
bool parse_arguments(invocation *call, char **words);

bool has_option(const invocation *call, const char *name);
// Null when the option was not given.
const char *option_value(const invocation *call, const char *name);
// These two leave their result alone when the option was not given.
bool number_option(invocation *call, const char *name, uint64_t least, uint64_t most,
                   uint64_t *number);
bool choice_option(invocation *call, const char *name, const char *const *choices, size_t count,
                   size_t *index);

// The operands from `first` on, as one string again: LLDB splits `(Person *)$x0` in two.
const char *joined_operands(invocation *call, size_t first);
// Fails when there are more than `count` operands.
bool expect_at_most(invocation *call, size_t count);

// "count" or "count_less_one", as --count-rule takes them; null when unknown.
const char *count_rule_name(rm_count_rule rule);
