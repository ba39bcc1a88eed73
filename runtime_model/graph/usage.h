// Where the heap's bytes go: a table of classes and of buffers by their owners.
// Only retained bytes need a graph.
#pragma once

#include "runtime_model/graph/dominators.h"
#include "runtime_model/heap/census.h"
#include "runtime_model/objc/classes/lookup.h"

// Which objects a question is about. All zeros is every object.
typedef struct rm_selection {
    const char *glob; // over the names of classes
    rm_class_set classes;
    bool with_subclasses; // those that key-value observing made always count
} rm_selection;

// Selects the classes with this very name among the heap's. Only a scan finds those of Swift's
// contexts, boxes and tasks.
rm_selection rm_select_name(rm_arena *arena, const rm_heap *heap, const char *name);

// An item for each of the heap's types.
bool *rm_select_types(rm_arena *arena, const rm_heap *heap, const rm_selection *selection);

typedef struct rm_usage_question {
    const rm_heap *heap;
    rm_selection selection;
    const rm_mark *since; // null for all
    // Both null, unless retained bytes are wanted.
    const rm_graph *graph;
    const rm_dominators *dominators;
} rm_usage_question;

typedef struct rm_usage_row {
    rm_census_row counts; // a row of buffers has its owner as its name, or null
    bool is_of_buffers;
    uint64_t retained;
} rm_usage_row;

typedef struct rm_usage {
    RM_ARRAY(rm_usage_row) rows; // most retained bytes first, and then most bytes
    rm_census_row objects, buffers;
    uint64_t classes; // that have a live instance
} rm_usage;

// With a selection, the buffers are those that the selected objects own.
rm_usage rm_find_usage(rm_arena *arena, const rm_usage_question *question);
