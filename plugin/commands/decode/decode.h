// The three things that `isa decode` explains.
#pragma once

#include "plugin/command.h"

// An instance or a class, whose isa was read from memory. `header` is null unless Swift counts it.
void show_object(invocation *call, const rm_object *object, const rm_retain_count *count,
                 const rm_swift_header *header, const rm_summary *summary);
// An isa word with no object.
void show_word(invocation *call, const rm_isa_report *report);
// `cls` is null when there is no process.
void show_tagged(invocation *call, uint64_t pointer, const rm_tagged *tagged, const rm_class *cls,
                 rm_text text);

// The first word of an object whose class is Swift's only.
void print_metadata_word(invocation *call, const rm_class *cls);
void print_swift_header(invocation *call, const rm_swift_header *header,
                        const rm_retain_count *count);
void json_swift_header(output *out, const rm_swift_header *header, const rm_retain_count *count);

// " : NSObject" and so on, ending the line.
void print_superclasses(invocation *call, const rm_class *cls);
