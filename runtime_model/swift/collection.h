// Where the entries of a collection lie: array.c and table.c find that, and collection.c reads
// them.
#pragma once

#include "runtime_model/swift/decoder.h"

// The buckets of one dictionary or set, as a power of 2.
#define RM_MAX_SWIFT_TABLE_SCALE 32

// Values of one type, side by side.
typedef struct rm_swift_column {
    const rm_type *type;
    const rm_swift_layout *layout;
    uint64_t start; // an address
} rm_swift_column;

// Fails for a type without a layout. It leaves `start` 0.
bool rm_swift_column_of(rm_request *request, const rm_type *type, rm_swift_column *column);

static inline uint64_t rm_stride_of(const rm_swift_column *column) {
    return rm_max(column->layout->size.stride, 1);
}

// Only the first `count` of the `elements` are live. Their type has been filled in.
bool rm_find_swift_array(const rm_swift_instance *storage, rm_swift_column *elements,
                         uint64_t *count);

// The buckets in use are those whose bit is set. A set has only keys.
typedef struct rm_swift_table {
    rm_swift_column keys, values;
    uint64_t count, buckets;
    uint64_t bitmap; // an offset in the storage
} rm_swift_table;

// The columns' types have been filled in.
bool rm_find_swift_table(const rm_swift_instance *storage, rm_swift_table *table);
// Moves `bucket` on to the first one in use, unless it is one. It is `buckets` when none is left.
bool rm_skip_empty_buckets(const rm_swift_instance *storage, const rm_swift_table *table,
                           uint64_t *bucket);

// Visits the references of the column's value number `index`.
void rm_visit_in_column(const rm_swift_instance *storage, const rm_swift_column *column,
                        uint64_t index, rm_swift_visitor visitor);
// Whether the word at `offset` in the storage would be a number in the value number `index`, which
// may not be live.
bool rm_is_number_in_column(const rm_swift_instance *storage, const rm_swift_column *column,
                            uint64_t offset, uint64_t *index);
// The ivars of a collection's storage. Its tail is as its class's generic arguments make it.
bool rm_shape_of_storage(const rm_swift_instance *storage, rm_swift_shape *shape);
