// From the user's words to the classes whose instances heap and owners answer for.
#pragma once

#include "plugin/command.h"

// Anything that resolve_classes takes, but no metaclass. It heeds --subclasses.
bool select_classes(invocation *call, const char *typed, rm_selection *selection);
// The same, or a glob such as `*Controller`.
bool select_classes_or_glob(invocation *call, const char *typed, rm_selection *selection);
