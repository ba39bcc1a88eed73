// The striped side tables, which hold weak references and the counts that do not fit in an isa.
#pragma once

#include "runtime_model/objc/abi/abi.h"
#include "runtime_model/objc/tables/layouts.h"

typedef struct rm_side_tables {
    uint64_t address;
    unsigned stripe_count;
    const char *symbol; // the one that led there
} rm_side_tables;

typedef struct rm_stripe {
    unsigned index;
    uint64_t address;
    bool is_locked; // a stopped thread is in the middle of using it
    uint8_t bytes[RM_STRIPE_SIZE];
} rm_stripe;

typedef struct rm_side_entry {
    rm_stripe stripe;
    uint64_t bucket; // 0 when the object has no entry
    uint64_t word;   // count and flags; 0 with no entry
} rm_side_entry;

bool rm_find_side_tables(rm_request *request, rm_side_tables *tables);
bool rm_read_stripe(rm_request *request, uint64_t object, rm_stripe *stripe);
bool rm_read_side_entry(rm_request *request, uint64_t object, rm_side_entry *entry);
