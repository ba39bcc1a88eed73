// The storage of a Dictionary or a Set: a bitmap of the buckets in use, the keys, and any values.
// The other buckets keep what was last in them.
#include "runtime_model/swift/collection.h"

enum { WORD_BITS = 64 };

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return rm_is_standard_class(cls, "_DictionaryStorage") ||
           rm_is_standard_class(cls, "_SetStorage") ||
           rm_is_standard_class(cls, "__EmptyDictionarySingleton") ||
           rm_is_standard_class(cls, "__EmptySetSingleton");
}

static bool fail_table(const rm_swift_instance *storage, const char *reason) {
    return rm_fail(storage->request, RM_INVALID, storage->address,
                   "the hash table at " RM_ADDRESS " is damaged or changing: %s", storage->address,
                   reason);
}

static bool find_column(const rm_swift_instance *storage, uint64_t field, uint64_t buckets,
                        rm_swift_column *column) {
    uint64_t pointer;
    if (!rm_word_in_instance(storage, field, &pointer))
        return false;
    column->start = rm_strip_memory_tag(storage->request, pointer);
    uint64_t stride = column->layout->size.size ? rm_stride_of(column) : 0;
    return rm_check_extent(storage, column->start - storage->address, buckets, stride);
}

bool rm_find_swift_table(const rm_swift_instance *storage, rm_swift_table *table) {
    uint8_t scale;
    if (!rm_word_in_instance(storage, RM_SWIFT_STORAGE_COUNT, &table->count) ||
        !rm_read_in_instance(storage, RM_SWIFT_TABLE_SCALE, sizeof scale, &scale))
        return false;
    // The empty singletons point to no buckets.
    table->buckets = 0;
    if (!table->count)
        return true;
    if (scale > RM_MAX_SWIFT_TABLE_SCALE || table->count > UINT64_C(1) << scale)
        return fail_table(storage, "its count does not fit its size");
    table->buckets = UINT64_C(1) << scale;
    table->bitmap = table->values.type ? RM_SWIFT_DICTIONARY_BITMAP : RM_SWIFT_SET_BITMAP;
    if (!find_column(storage, RM_SWIFT_TABLE_KEYS, table->buckets, &table->keys))
        return false;
    uint64_t bitmap_end = table->bitmap + rm_round_up(table->buckets, WORD_BITS) / 8;
    if (table->keys.start < storage->address + bitmap_end ||
        table->keys.start > storage->address + bitmap_end + table->keys.layout->size.alignment)
        return fail_table(storage, "its keys do not follow its bitmap");
    return !table->values.type ||
           find_column(storage, RM_SWIFT_TABLE_VALUES, table->buckets, &table->values);
}

bool rm_skip_empty_buckets(const rm_swift_instance *storage, const rm_swift_table *table,
                           uint64_t *bucket) {
    while (*bucket < table->buckets) {
        uint64_t word;
        if (!rm_word_in_instance(storage, table->bitmap + *bucket / WORD_BITS * 8, &word))
            return false;
        word >>= *bucket % WORD_BITS;
        if (word) {
            *bucket += (uint64_t)__builtin_ctzll(word);
            break;
        }
        *bucket = rm_round_up(*bucket + 1, WORD_BITS);
    }
    // A small table sets the bits past its last bucket.
    *bucket = rm_min(*bucket, table->buckets);
    return true;
}

static bool find_table(const rm_swift_instance *storage, rm_swift_table *table) {
    rm_request *request = storage->request;
    const rm_type *type = rm_swift_type_of_class(request, storage->cls);
    const rm_type *value = rm_swift_argument(type, 1);
    *table = (rm_swift_table){0};
    return rm_swift_column_of(request, rm_swift_argument(type, 0), &table->keys) &&
           (!value || rm_swift_column_of(request, value, &table->values)) &&
           rm_find_swift_table(storage, table);
}

// Returns how many buckets are in use. Without a column it only counts them.
static uint64_t visit_column(const rm_swift_instance *storage, const rm_swift_table *table,
                             const rm_swift_column *column, rm_swift_visitor visitor) {
    uint64_t used = 0;
    for (uint64_t i = 0; rm_skip_empty_buckets(storage, table, &i) && i < table->buckets; i++) {
        if (column)
            rm_visit_in_column(storage, column, i, visitor);
        used++;
    }
    return used;
}

static bool visit_tail(const rm_swift_instance *storage, rm_swift_visitor visitor) {
    rm_swift_table table;
    if (!find_table(storage, &table))
        return false;
    if (visit_column(storage, &table, NULL, visitor) != table.count)
        return fail_table(storage, "its count is not the number of buckets in use");
    if (table.keys.layout->has_references)
        visit_column(storage, &table, &table.keys, visitor);
    if (table.values.type && table.values.layout->has_references)
        visit_column(storage, &table, &table.values, visitor);
    return true;
}

static const rm_swift_column *column_at(const rm_swift_table *table, uint64_t address) {
    return table->values.type && address >= table->values.start ? &table->values : &table->keys;
}

static bool is_number_in_tail(const rm_swift_instance *storage, uint64_t offset) {
    rm_swift_table table;
    uint64_t bucket, bitmap;
    if (!find_table(storage, &table) ||
        !rm_is_number_in_column(storage, column_at(&table, storage->address + offset), offset,
                                &bucket))
        return false;
    return bucket < table.buckets &&
           rm_word_in_instance(storage, table.bitmap + bucket / WORD_BITS * 8, &bitmap) &&
           bitmap >> bucket % WORD_BITS & 1;
}

// The subscript that finds a value, where its key is an Int or a short String.
static const char *name_value(rm_request *request, const rm_swift_table *table, uint64_t bucket) {
    const rm_type *type = table->keys.type;
    uint64_t address = table->keys.start + bucket * rm_stride_of(&table->keys);
    bool is_number = rm_is_standard_struct(type, "Int") && table->keys.layout->size.size == 8;
    rm_swift_value key;
    if (!(is_number || rm_is_swift_string(type)) ||
        !rm_read_swift_value(request, type, address, &key))
        return "value";
    if (is_number)
        return rm_format(request->arena, "[%" PRId64 "]", (int64_t)rm_u64(key.bytes));
    rm_text text;
    uint64_t bridged;
    if (!rm_read_swift_string(request, key, &text, &bridged) || bridged)
        return "value";
    const char *name = rm_name_by_key(request->arena, text);
    return name ? name : "value";
}

static const char *name_in_tail(const rm_swift_instance *storage, uint64_t offset) {
    rm_swift_table table;
    if (!find_table(storage, &table))
        return "entry";
    uint64_t address = storage->address + offset;
    const rm_swift_column *column = column_at(&table, address);
    uint64_t bucket = (address - column->start) / rm_stride_of(column);
    if (bucket >= table.buckets)
        return NULL;
    const char *name = table.values.type ? "key" : "member";
    if (column == &table.values)
        name = name_value(storage->request, &table, bucket);
    uint64_t start = column->start - storage->address + bucket * rm_stride_of(column);
    return rm_format(storage->request->arena, "%s%s", name,
                     rm_path_in_instance(storage, column->type, start, offset));
}

static const rm_swift_contents contents = {.is_storage = true,
                                           .find_shape = rm_shape_of_storage,
                                           .visit_tail = visit_tail,
                                           .name_in_tail = name_in_tail,
                                           .is_number_in_tail = is_number_in_tail};

const rm_decoder rm_swift_table_decoder = {RM_SWIFT_OBJECT, .has_tail = true, .claims = claims,
                                           .swift = &contents};
