// The three things that `isa decode` explains.
#pragma once

#include "plugin/command.h"

// An instance or a class, whose isa was read from memory.
void show_object(invocation *call, const rm_object *object, const rm_retain_count *count);
// An isa word with no object.
void show_word(invocation *call, const rm_isa_report *report);
// `cls` is null when there is no process.
void show_tagged(invocation *call, uint64_t pointer, const rm_tagged *tagged, const rm_class *cls,
                 rm_text text);

// " : NSObject" and so on, ending the line.
void print_superclasses(invocation *call, const rm_class *cls);
