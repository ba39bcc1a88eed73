// The search that objc_msgSend makes when its cache misses: through a class's lists, the newest
// first, and then through those of each superclass.
#pragma once

#include "runtime_model/objc/interface/categories.h"
#include "runtime_model/objc/interface/interface.h"
#include "runtime_model/objc/interface/selectors.h"

// The methods with one selector, in all the classes searched.
#define RM_MAX_DEFINITIONS 4096

typedef struct rm_searched_list {
    const rm_class *cls;
    uint64_t address;
    bool is_own;                // it is from the class's own declaration
    const rm_category *waiting; // the category that will attach it, or null
    rm_selector_list *read;     // its selectors
} rm_searched_list;

// All the lists that a message would go through. It must not be copied.
typedef struct rm_method_search {
    const rm_class *start;
    rm_method_reader reader;
    rm_member_budget budget;
    RM_ARRAY(rm_searched_list) lists; // in the runtime's order
    const char *problem;              // why the lists stop short of the root class's, or null
    bool may_miss_categories;         // a class is the system's and unrealized
} rm_method_search;

// A method, and where it comes from.
typedef struct rm_definition {
    rm_method method;
    const rm_class *cls; // the class or metaclass that has it
    rm_origin origin;
    const char *category; // null also where the category's name was not found
    const char *image;    // that has its list; null for one made at run time
    bool is_waiting;      // as in rm_group
} rm_definition;

typedef RM_ARRAY(rm_definition) rm_definitions;
typedef RM_ARRAY(const char *) rm_selector_names;

// `start` is the class of the receiver. Where that is a metaclass, `receiver` is its class, or null
// if that is not known.
void rm_begin_method_search(rm_request *request, const rm_class *start, const rm_class *receiver,
                            rm_method_search *search);
// Every method with the selector, the one that would run first. It fails if a list that cannot be
// read may have that one. After that, such a list only sets `problem`.
bool rm_find_definitions(rm_method_search *search, rm_selector *selector,
                         rm_definitions *definitions);
// The selector of each method, as far as they can be read.
rm_selector_names rm_list_selectors(rm_method_search *search);
