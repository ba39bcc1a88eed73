// What every CoreFoundation object starts with: CFRuntimeBase, from swift-corelibs-foundation's
// CFRuntime.h and CFRuntime.c. The type IDs are those of its CFRuntime_Internal.h.
//
// On Darwin the isa is followed by the info word, whose upper half is the retain count. In
// swift-corelibs a CF object is a Swift object, and the info word follows Swift's counts.
#pragma once

#include "runtime_model/objc/objects/object.h"

enum {
    RM_CF_ANY_TYPE = 0, // no object has this ID
    RM_CF_BAG = 4,
    RM_CF_STRING = 7,
    RM_CF_SET = 17,
    RM_CF_DICTIONARY = 18,
    RM_CF_ARRAY = 19,
    RM_CF_DATA = 20,
    RM_CF_BOOLEAN = 21,
    RM_CF_NUMBER = 22,
    RM_CF_URL = 29,
    RM_CF_DATE = 42,
    RM_CF_RUN_LOOP = 43,
    RM_CF_RUN_LOOP_MODE = 44,
    RM_CF_RUN_LOOP_OBSERVER = 45,
    RM_CF_RUN_LOOP_SOURCE = 46,
    RM_CF_RUN_LOOP_TIMER = 47,

    RM_DARWIN_CF_INFO = 8,
    RM_CORELIBS_CF_INFO = 16,
};

// A class whose instances are CF objects.
typedef struct rm_cf_class {
    const char *name;
    uint8_t info;    // the offset of the info word; the type's own fields follow it
    uint8_t type_id; // of all its instances, or RM_CF_ANY_TYPE
} rm_cf_class;

// Null for any other class. It reads nothing.
const rm_cf_class *rm_cf_class_of(const rm_class *cls);

typedef struct rm_cf_header {
    unsigned type_id;
    unsigned bits; // seven, whose meaning is the type's own
    uint64_t body; // the address of the type's own fields

    // Only on Darwin.
    uint32_t count;        // 0 in a constant
    bool has_custom_count; // the type keeps its count elsewhere
    bool is_deallocating;  // or deallocated
} rm_cf_header;

// From the info word of the object at `address`. False when no instance of the class has that word.
bool rm_decode_cf_header(const rm_cf_class *cls, uint64_t address, uint64_t word,
                         rm_cf_header *header);
// Fails with RM_ABSENT for a class that is not CF's, and with RM_INVALID for a word that does not
// fit.
bool rm_read_cf_header(rm_request *request, const rm_object *object, rm_cf_header *header);

// For the decoders of Darwin's CF objects.
rm_retain_count rm_count_cf_object(rm_request *request, const rm_object *object);
rm_count_state rm_decode_cf_count_word(rm_request *request, uint64_t value);
