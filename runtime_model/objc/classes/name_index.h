// The process's index from class names to addresses. Private to this folder.
//
// Swift never frees a generic class, so that counts as a compiled one.
// A compiled class lasts as long as its image, and a second of its name comes only with another
// image, so those entries hold until an image is loaded. A class made at run time can be disposed
// of and leave its bytes behind, so those hold only while the runtime's generation count does.
#pragma once

#include "runtime_model/objc/classes/walk.h"

typedef struct rm_name_entry {
    const struct rm_name_entry *next; // with the same hash
    uint64_t address, ro;
    bool is_mangled; // the other spelling of a Swift class, which has two entries
    bool is_swift;   // the name is a Swift type's, and answers to shorter forms
    char name[];
} rm_name_entry;

// The first entry with that name, or the first after `previous`. Null when there is none.
const rm_name_entry *rm_next_named(const rm_cache *index, const char *name,
                                   const rm_name_entry *previous);
void rm_index_class(rm_cache *index, const rm_class *cls);

// Whether Swift may have made generic classes since all were listed. No table of names has those.
bool rm_may_lack_generic_classes(rm_request *request);

// Lists and reads all classes, and fills the index anew. `visit` sees them too, unless it is null.
// `problem` says why some may be missing, or is null.
bool rm_index_all_classes(rm_request *request, rm_class_visitor *visit, void *context,
                          const char **problem);
// Brings the entries of classes made at run time up to date, from the runtime's table of names.
// False when that table cannot be read in full.
bool rm_index_run_time_classes(rm_request *request);
