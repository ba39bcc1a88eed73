// Every class with its name and its size: what a listing shows.
#pragma once

#include "runtime_model/objc/classes/class_list.h"

typedef struct rm_class_summary {
    uint64_t address;
    const char *name, *runtime_name; // as in rm_class
    const char *image;               // its name; null for a class made at run time
    const char *superclass;          // null for a root class
    bool is_nameless, has_swift_name;
    bool is_realized, is_disowned;
    bool is_stub;               // see class_stubs.h; a catalog has none
    bool has_size, has_padding; // false where that could not be read, or was not asked for
    bool is_provisional;        // as in rm_final_size
    uint64_t instance_size, padding;
} rm_class_summary;

typedef RM_ARRAY(rm_class_summary) rm_class_summaries;

typedef struct rm_catalog_query {
    // Is given a summary that has only its address, its names and its image.
    bool (*is_wanted)(void *context, const rm_class_summary *summary);
    void *context;
    bool wants_padding;
} rm_catalog_query;

typedef struct rm_catalog {
    rm_class_summaries classes; // in no particular order
    const char *problem;        // why some may be missing; null when none is
    const char *size_problem;   // why the first that lacks a size or padding does
} rm_catalog;

// Reads every class afresh. Later look-ups by name use what it finds.
bool rm_read_catalog(rm_request *request, rm_catalog_query query, rm_catalog *catalog);
