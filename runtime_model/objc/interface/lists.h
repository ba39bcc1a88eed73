// From a class to the addresses of its method, property and protocol lists.
#pragma once

#include "runtime_model/objc/classes/class.h"

// For one class.
#define RM_MAX_LISTS 65536
#define RM_MAX_MEMBERS 262144
#define RM_MAX_MEMBER_TEXT 16777216

// In the order of class_rw_ext_t.
typedef enum rm_list_kind { RM_METHODS, RM_PROPERTIES, RM_PROTOCOLS } rm_list_kind;

typedef struct rm_lists {
    RM_ARRAY(uint64_t) addresses; // in the order that the runtime searches: newest category first
    uint64_t own;                 // the list of the class's own declaration, or 0
} rm_lists;

bool rm_find_lists(rm_request *request, const rm_class *cls, rm_list_kind kind, rm_lists *lists);
// Fetches what that will read of a class and all its superclasses.
void rm_prefetch_lists(rm_request *request, const rm_class *cls, rm_list_kind kind);

// The `own` of those alone, which takes fewer reads.
bool rm_find_own_list(rm_request *request, const rm_class *cls, rm_list_kind kind, uint64_t *list);
// Where that search starts: a list or a list of lists, or 0.
uint64_t rm_base_lists_address(const rm_class *cls, rm_list_kind kind);

// What the reading of one class has taken so far. All zeros at first.
typedef struct rm_member_budget {
    size_t members, text;
} rm_member_budget;

bool rm_spend_members(rm_request *request, rm_member_budget *budget, size_t count, uint64_t list);
// rm_read_name within the budget. A null pointer gives "" where `may_be_null`.
const char *rm_read_member_text(rm_request *request, rm_member_budget *budget, uint64_t pointer,
                                bool may_be_null, const char *what);
