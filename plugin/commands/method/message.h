// From the user's words to a receiver and a selector.
#pragma once

#include "plugin/command.h"

typedef struct typed_message {
    const char *receiver; // for resolve_classes
    const char *selector;
    const char *exact_selector; // as in typed_spelling, or null
    bool is_to_class;
} typed_message;

// The operands are a receiver and then a selector, or text with "-[Class selector]" in it.
bool parse_message(invocation *call, typed_message *message);
