// What `class` and `layout` share: one answer for each class of a name.
#pragma once

#include "plugin/command.h"

// Classes of one name that a command shows.
#define MAX_NAMESAKES 64

// Resolves the operands and calls `show` for each class that they name. In JSON the first gives the
// object's own members, and the others go in "duplicates".
bool show_each_class(invocation *call, bool (*show)(invocation *call, const rm_class *cls));

// The address, the name, the superclass and the module, as one whole line. A class made at run time
// has a null `module`.
void print_class_heading(invocation *call, const rm_class *cls, const char *module);
// Notes what is not final about an unrealized class, and what is unusual about any.
void note_class(invocation *call, const rm_class *cls, const rm_final_size *size);
