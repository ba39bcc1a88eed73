// The address of every class: those in each image's __objc_classlist, those in the runtime's table
// of names, and those in its tree of realized classes. No one of the three has them all.
#pragma once

#include "runtime_model/objc/classes/class.h"

#define RM_MAX_CLASSES 4194304

#define RM_CLASS_NAMES_SYMBOL "gdb_objc_realized_classes"

typedef struct rm_listed_class {
    uint64_t address;
    size_t image_index; // of the image whose class list has it; RM_NO_IMAGE if made at run time
} rm_listed_class;

typedef struct rm_class_list {
    RM_ARRAY(rm_listed_class) classes; // each once, by address, without metaclasses
    const char *problem;               // why some may be missing; null when none is
    // For the index of names: the snapshot's serial and the runtime's generation, when listed.
    uint64_t snapshot, generation;
} rm_class_list;

// These fail only past RM_MAX_CLASSES, or when the request must stop. The addresses are as the
// tables give them: one that is damaged shows when its class is read.
bool rm_list_classes(rm_request *request, rm_class_list *list);
// The same, and Swift's classes where there is no Objective-C runtime to list them.
bool rm_list_all_classes(rm_request *request, rm_class_list *list);
// Only those in one image's class list.
bool rm_list_image_classes(rm_request *request, size_t image_index, rm_class_list *list);
// Only those in the table of names, which has every class that was registered at run time. It does
// not tell the image of any.
bool rm_list_named_classes(rm_request *request, rm_class_list *list);
// Null when the list lacks it.
const rm_listed_class *rm_find_listed_class(const rm_class_list *list, uint64_t address);

// A number that changes whenever a class is realized, made or disposed of. From objc4-779.1.
bool rm_read_class_generation(rm_request *request, uint64_t *generation);
