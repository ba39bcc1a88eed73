// The catalog of classes, with the Swift class stubs that have not become classes yet.
#pragma once

#include "runtime_model/objc/classes/catalog.h"

typedef struct rm_class_listing {
    rm_catalog catalog;
    const char *stub_problem; // why some stubs may be missing; null when none is
    bool has_disowned, has_provisional, has_stubs;
} rm_class_listing;

bool rm_read_class_listing(rm_request *request, rm_catalog_query query, rm_class_listing *listing);
