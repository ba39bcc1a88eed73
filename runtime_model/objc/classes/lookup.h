// From a name to the classes that have it. A Swift class answers to both of its spellings, and
// where no class has the very name, to the shorter forms of name_match.h.
#pragma once

#include "runtime_model/objc/classes/class.h"

typedef RM_ARRAY(const rm_class *) rm_class_set;
typedef RM_ARRAY(const char *) rm_name_list;

typedef struct rm_named_classes {
    rm_class_set classes;     // those in use first
    rm_name_list choices;     // in their place, sorted, when a short name fits several whole ones
    const char *unreadable;   // why one that has the name is left out, or null
    const char *list_problem; // why the search may have missed some, or null
} rm_named_classes;

typedef enum rm_search_depth {
    // Symbols, the strings in the images' files, and the runtime's table of names. It may miss
    // Swift classes.
    RM_SEARCH_QUICKLY,
    // Where that finds nothing, all classes are listed: once, until an image is loaded.
    RM_SEARCH_EVERYWHERE,
} rm_search_depth;

// Finding none is no failure.
bool rm_find_classes(rm_request *request, const char *name, rm_search_depth depth,
                     rm_named_classes *found);
// Null unless exactly one class has the very name.
const rm_class *rm_only_class_named(rm_request *request, const char *name);

// After a search everywhere that found nothing: each name that it knew, for suggesting a near one.
void rm_each_class_name(rm_request *request, bool wants_mangled,
                        void (*visit)(void *context, const char *name), void *context);
