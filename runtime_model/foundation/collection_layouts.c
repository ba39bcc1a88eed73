#include "runtime_model/foundation/collection_layouts.h"

#include "runtime_model/base/arena.h"

#include <string.h>

#define MUTABLE_ARRAY                                                                              \
    RM_KIND_ARRAY, RM_FORM_RING, .size = 40, .copy_on_write = 8, .values = 16,                     \
                                 .first = {24, 0, 32}, .capacity = {24, 32, 32},                   \
                                 .count = {32, 32, 32}
#define MUTABLE_DICTIONARY                                                                         \
    RM_KIND_DICTIONARY, RM_FORM_TABLE, .size = 32, .values = 8, .count = {16, 32, 25},             \
                                       .capacity = {16, 58, 6}, .copy_on_write = 24
#define CF_ARRAY RM_KIND_ARRAY, RM_FORM_CF_ARRAY, .size = 48, .count = {16, 0, 64}, .values = 40
#define CF_HASH RM_FORM_CF_HASH, .count = {16, 32, 32}, .capacity = {24, 16, 8}, .values = 40

// Each {a, b, c} is an rm_bit_field: the offset of a word, then a shift and a width in bits.
static const rm_collection_layout layouts[] = {
    {"__NSArray0", RM_KIND_ARRAY, RM_FORM_EMPTY, .size = 8},
    {"__NSSingleObjectArrayI", RM_KIND_ARRAY, RM_FORM_SINGLE, .size = 16, .values = 8},
    {"__NSArrayI", RM_KIND_ARRAY, RM_FORM_INLINE_LIST, .size = 16, .count = {8, 0, 64}},
    {"__NSArrayI_Transfer", RM_KIND_ARRAY, RM_FORM_LIST, .size = 24, .count = {8, 0, 64},
     .values = 16},
    {"NSConstantArray", RM_KIND_ARRAY, RM_FORM_LIST, .size = 24, .count = {8, 0, 64}, .values = 16,
     .is_constant = true},
    {"__NSArrayM", MUTABLE_ARRAY},
    {"__NSFrozenArrayM", MUTABLE_ARRAY},
    {"__NSCFArray", CF_ARRAY},
    {"Foundation._NSCFArray", CF_ARRAY, .shift = 8},

    {"__NSDictionary0", RM_KIND_DICTIONARY, RM_FORM_EMPTY, .size = 8},
    {"__NSSingleEntryDictionaryI", RM_KIND_DICTIONARY, RM_FORM_SINGLE, .size = 24, .values = 8,
     .keys = 16},
    // Bit 57, which LLDB takes as part of the count, is the ivar _copyKeys.
    {"__NSDictionaryI", RM_KIND_DICTIONARY, RM_FORM_INLINE_TABLE, .size = 16, .count = {8, 0, 57},
     .capacity = {8, 58, 6}},
    {"NSConstantDictionary", RM_KIND_DICTIONARY, RM_FORM_LIST, .size = 40, .count = {16, 0, 64},
     .keys = 24, .values = 32, .is_constant = true},
    {"__NSDictionaryM", MUTABLE_DICTIONARY},
    {"__NSFrozenDictionaryM", MUTABLE_DICTIONARY},
    {"__NSCFDictionary", RM_KIND_DICTIONARY, CF_HASH, .size = 56, .keys = 48},
    {"Foundation._NSCFDictionary", RM_KIND_DICTIONARY, CF_HASH, .size = 56, .keys = 48, .shift = 8},

    {"__NSSingleObjectSetI", RM_KIND_SET, RM_FORM_SINGLE, .size = 16, .values = 8},
    {"__NSSetI", RM_KIND_SET, RM_FORM_INLINE_TABLE, .size = 16, .count = {8, 0, 58},
     .capacity = {8, 58, 6}},
    // These two have the same fields in a different order.
    {"__NSSetM", RM_KIND_SET, RM_FORM_TABLE, .size = 32, .copy_on_write = 8, .values = 16,
     .count = {24, 32, 26}, .capacity = {24, 58, 6}},
    {"__NSFrozenSetM", RM_KIND_SET, RM_FORM_TABLE, .size = 32, .values = 8, .count = {16, 32, 26},
     .capacity = {16, 58, 6}, .copy_on_write = 24},
    {"__NSCFSet", RM_KIND_SET, CF_HASH, .size = 48},
    {"Foundation._NSCFSet", RM_KIND_SET, CF_HASH, .size = 48, .shift = 8},
};

const rm_collection_layout *rm_collection_layout_named(const char *class_name) {
    // Nearly every class is asked about, and nearly none is a collection.
    if (!strstr(class_name, "NS"))
        return NULL;
    for (size_t i = 0; i < RM_COUNT_OF(layouts); i++)
        if (strcmp(layouts[i].class_name, class_name) == 0)
            return &layouts[i];
    return NULL;
}

bool rm_hash_table_size(uint64_t index, uint64_t *size) {
    static const uint32_t sizes[] = {
        0,        3,        7,        13,       23,        41,        71,        127,
        191,      251,      383,      631,      1087,      1723,      2803,      4523,
        7351,     11959,    19447,    31231,    50683,     81919,     132607,    214519,
        346607,   561109,   907759,   1468927,  2376191,   3845119,   6221311,   10066421,
        16287743, 26354171, 42641881, 68996069, 111638519, 180634607, 292272623, 472907251};
    if (index >= RM_COUNT_OF(sizes))
        return false;
    *size = sizes[index];
    return true;
}
