// Reading the entries of an array, a slice, a dictionary or a set.
#include "runtime_model/swift/collection.h"

#include "runtime_model/types/swift/abi.h"

// For one call, the entries and their bytes.
enum { MOST_ENTRIES = 1 << 21, MOST_BYTES = 1 << 26 };
// How much of a table's storage is fetched at once, rather than bucket by bucket.
enum { LIKELY_TABLE_SIZE = 1 << 16 };

typedef struct form {
    const char *name;
    rm_collection_kind kind;
    size_t size; // of a value
} form;

static const form forms[] = {
    {"Array", RM_KIND_ARRAY, 8},       {"ContiguousArray", RM_KIND_ARRAY, 8},
    {"ArraySlice", RM_KIND_ARRAY, 32}, {"Dictionary", RM_KIND_DICTIONARY, 8},
    {"Set", RM_KIND_SET, 8},
};

typedef struct reader {
    rm_request *request;
    rm_swift_instance storage;
    uint64_t first, most;
    rm_swift_collection *collection;
} reader;

static const form *form_of(const rm_type *type) {
    for (size_t i = 0; i < RM_COUNT_OF(forms); i++)
        if (rm_is_standard_struct(type, forms[i].name))
            return &forms[i];
    return NULL;
}

bool rm_is_swift_collection(const rm_type *type) {
    return form_of(type) != NULL;
}

bool rm_is_swift_collection_storage(const rm_decoder *decoder) {
    return decoder == &rm_swift_array_decoder || decoder == &rm_swift_table_decoder;
}

bool rm_swift_column_of(rm_request *request, const rm_type *type, rm_swift_column *column) {
    *column = (rm_swift_column){type, type ? rm_swift_layout_of(request, type) : NULL, 0};
    return column->layout ||
           rm_fail(request, RM_UNSUPPORTED, 0, "the layout of the elements is unknown");
}

void rm_visit_in_column(const rm_swift_instance *storage, const rm_swift_column *column,
                        uint64_t index, rm_swift_visitor visitor) {
    uint64_t offset = column->start - storage->address + index * rm_stride_of(column);
    rm_visit_swift_value(storage, column->type, offset, column->layout->size.size, visitor);
}

bool rm_is_number_in_column(const rm_swift_instance *storage, const rm_swift_column *column,
                            uint64_t offset, uint64_t *index) {
    uint64_t distance = storage->address + offset - column->start;
    *index = distance / rm_stride_of(column);
    uint64_t within = distance % rm_stride_of(column);
    return within <= offset &&
           rm_is_number_in_value(storage, column->type, offset - within, offset);
}

// Elements that are aligned as words are may be addresses in disguise.
bool rm_shape_of_storage(const rm_swift_instance *storage, rm_swift_shape *shape) {
    const rm_type *type = rm_swift_type_of_class(storage->request, storage->cls);
    rm_swift_tail tail = rm_swift_argument(type, 0) ? RM_TAIL_PLAIN : RM_TAIL_UNKNOWN;
    for (size_t i = 0; tail != RM_TAIL_UNKNOWN && rm_swift_argument(type, i); i++) {
        rm_swift_column column;
        if (!rm_swift_column_of(storage->request, rm_swift_argument(type, i), &column))
            tail = RM_TAIL_UNKNOWN;
        else if (column.layout->has_references || column.layout->size.alignment >= sizeof(uint64_t))
            tail = RM_TAIL_DECODED;
    }
    return rm_shape_of_class(storage, tail, shape);
}

// How many entries are to be read, once the count is known.
static bool count_wanted(const reader *r, uint64_t entry_size, uint64_t *wanted) {
    uint64_t count = r->collection->count;
    *wanted = rm_min(count - rm_min(r->first, count), r->most);
    if (*wanted <= MOST_ENTRIES && *wanted <= MOST_BYTES / entry_size)
        return true;
    return rm_fail(r->request, RM_OVER_LIMIT, r->storage.address,
                   "the entries at " RM_ADDRESS " are over %d, or take more than %d bytes",
                   r->storage.address, MOST_ENTRIES, MOST_BYTES);
}

static bool read_entry(const reader *r, const rm_swift_column *column, uint64_t index,
                       rm_swift_value *value) {
    uint64_t address = column->start + index * rm_stride_of(column);
    return rm_read_swift_value(r->request, column->type, address, value);
}

static bool read_elements(const reader *r, const rm_swift_column *elements) {
    uint64_t stride = rm_stride_of(elements);
    uint64_t wanted;
    if (!count_wanted(r, stride, &wanted))
        return false;
    if (wanted)
        rm_prefetch(r->request, elements->start + r->first * stride, wanted * stride);
    for (uint64_t i = 0; i < wanted; i++) {
        rm_swift_entry entry = {0};
        if (!read_entry(r, elements, r->first + i, &entry.element))
            return false;
        RM_PUSH(r->request->arena, r->collection->entries, entry);
    }
    return true;
}

static bool read_array(const reader *r, const rm_type *type) {
    rm_swift_column elements;
    return rm_swift_column_of(r->request, rm_swift_argument(type, 0), &elements) &&
           rm_find_swift_array(&r->storage, &elements, &r->collection->count) &&
           read_elements(r, &elements);
}

static bool read_slice(const reader *r, rm_swift_value slice) {
    rm_swift_column elements;
    if (!rm_swift_column_of(r->request, rm_swift_argument(slice.type, 0), &elements))
        return false;
    uint64_t base = rm_strip_memory_tag(r->request, rm_u64(slice.bytes + RM_SWIFT_SLICE_BASE));
    uint64_t start = rm_u64(slice.bytes + RM_SWIFT_SLICE_START);
    uint64_t end = rm_u64(slice.bytes + RM_SWIFT_SLICE_END) >> 1;
    if (start > end)
        return rm_fail(r->request, RM_INVALID, slice.address, "the slice ends before it starts");
    elements.start = base + start * rm_stride_of(&elements);
    r->collection->count = end - start;
    return read_elements(r, &elements);
}

static bool read_bucket(const reader *r, const rm_swift_table *table, uint64_t bucket) {
    rm_swift_entry entry = {0};
    if (!read_entry(r, &table->keys, bucket, table->values.type ? &entry.key : &entry.element))
        return false;
    if (table->values.type && !read_entry(r, &table->values, bucket, &entry.element))
        return false;
    RM_PUSH(r->request->arena, r->collection->entries, entry);
    return true;
}

// Tables are at least three eighths full unless entries were removed.
static void want_column(const reader *r, rm_batch *batch, const rm_swift_table *table,
                        const rm_swift_column *column, uint64_t wanted) {
    if (!column->type)
        return;
    uint64_t buckets = rm_min(table->buckets, 4 * (r->first + wanted));
    uint64_t size = rm_min(buckets * rm_stride_of(column), MOST_BYTES);
    if (!r->first || size <= LIKELY_TABLE_SIZE)
        rm_want(r->request, batch, column->start, size);
}

static bool read_table(const reader *r, const rm_type *type) {
    rm_swift_table table = {0};
    bool has_values = r->collection->kind == RM_KIND_DICTIONARY;
    if (!rm_swift_column_of(r->request, rm_swift_argument(type, 0), &table.keys) ||
        (has_values &&
         !rm_swift_column_of(r->request, rm_swift_argument(type, 1), &table.values)) ||
        !rm_find_swift_table(&r->storage, &table))
        return false;
    r->collection->count = table.count;
    uint64_t entry_size =
        rm_stride_of(&table.keys) + (has_values ? rm_stride_of(&table.values) : 0);
    uint64_t wanted;
    if (!count_wanted(r, entry_size, &wanted))
        return false;
    if (!wanted)
        return true;
    rm_batch batch = {0};
    want_column(r, &batch, &table, &table.keys, wanted);
    want_column(r, &batch, &table, &table.values, wanted);
    rm_fetch(r->request, &batch);

    for (uint64_t bucket = 0, index = 0; index < r->first + wanted; bucket++, index++) {
        if (!rm_skip_empty_buckets(&r->storage, &table, &bucket))
            return false;
        if (bucket == table.buckets)
            return rm_fail(r->request, RM_INVALID, r->storage.address,
                           "the hash table at " RM_ADDRESS " has fewer entries than its count",
                           r->storage.address);
        if (index >= r->first && !read_bucket(r, &table, bucket))
            return false;
    }
    return true;
}

// `type` has the generic arguments. An empty collection needs none, and its storage has none.
static bool read_storage(const reader *r, const rm_type *type) {
    uint64_t count;
    if (!rm_word_in_instance(&r->storage, RM_SWIFT_STORAGE_COUNT, &count))
        return false;
    if (!count)
        return true;
    return r->collection->kind == RM_KIND_ARRAY ? read_array(r, type) : read_table(r, type);
}

// A value's own type may have a generic parameter that nothing binds.
static const rm_type *type_with_layouts(const reader *r, const rm_type *type) {
    bool is_known = true;
    for (size_t i = 0; rm_swift_argument(type, i); i++)
        is_known &= rm_swift_layout_of(r->request, rm_swift_argument(type, i)) != NULL;
    uint64_t isa;
    if (is_known || !rm_word_in_instance(&r->storage, 0, &isa))
        return type;
    const rm_class *cls = rm_class_of_isa(r->request, isa);
    return cls && cls->is_swift ? rm_swift_type_of_class(r->request, cls) : type;
}

bool rm_read_swift_collection(rm_request *request, rm_swift_value value, uint64_t first,
                              uint64_t most, rm_swift_collection *collection) {
    const form *form = form_of(value.type);
    const rm_swift_layout *layout = rm_swift_layout_of(request, value.type);
    if (!form || !layout || layout->size.size != form->size)
        return rm_fail(request, RM_UNSUPPORTED, value.address, "it is no known collection");
    rm_swift_abi abi = rm_swift_abi_of(request);
    uint64_t word = rm_u64(value.bytes);
    bool is_tagged = word & abi.objc_reserved_bits;
    *collection = (rm_swift_collection){.kind = form->kind,
                                        .storage = is_tagged ? word : word & ~abi.spare_bits};
    reader r = {request,
                {.request = request, .address = rm_strip_memory_tag(request, collection->storage)},
                first,
                most,
                collection};
    if (form->size > sizeof word)
        return read_slice(&r, value);
    collection->is_bridged = is_tagged || word & abi.bridged_objc_bit;
    return collection->is_bridged || read_storage(&r, type_with_layouts(&r, value.type));
}

bool rm_read_swift_storage(rm_request *request, const rm_object *storage, uint64_t first,
                           uint64_t most, rm_swift_collection *collection) {
    if (!rm_is_swift_collection_storage(storage->decoder))
        return rm_fail(request, RM_ABSENT, storage->address,
                       RM_ADDRESS " is not the storage of a collection", storage->address);
    bool is_set = rm_is_standard_class(storage->cls, "_SetStorage") ||
                  rm_is_standard_class(storage->cls, "__EmptySetSingleton");
    *collection = (rm_swift_collection){.kind = RM_KIND_ARRAY, .storage = storage->address};
    if (storage->decoder == &rm_swift_table_decoder)
        collection->kind = is_set ? RM_KIND_SET : RM_KIND_DICTIONARY;
    reader r = {request, rm_swift_instance_of(request, storage), first, most, collection};
    return read_storage(&r, rm_swift_type_of_class(request, storage->cls));
}
