#include "runtime_model/foundation/collections.h"

#include "runtime_model/foundation/collection_slots.h"

// Above this many words, the last is tried before room is made for them all.
enum { TRUSTED_WORDS = 8192 };

typedef struct reader {
    rm_request *request;
    const rm_collection_layout *layout;
    uint64_t address;
    rm_collection *collection;
    rm_slots slots;
} reader;

// Appends words to the collection's `words`.
static bool load(reader *r, uint64_t address, size_t count) {
    static const char what[] = "a collection's elements";
    __typeof__(r->collection->words) *words = &r->collection->words;
    uint64_t last;
    if (count == 0)
        return true;
    if (count > TRUSTED_WORDS && !rm_read(r->request, address + 8 * (count - 1), 8, what, &last))
        return false;
    if (words->count + count > words->capacity) {
        words->items = rm_resize(r->request->arena, words->items, words->count + count, 8);
        words->capacity = words->count + count;
    }
    words->count += count;
    return rm_read(r->request, address, 8 * count, what, words->items + words->count - count);
}

static void add(reader *r, uint64_t slots, uint64_t position, uint64_t object, uint64_t index,
                rm_element_role role) {
    RM_PUSH(r->request->arena, r->collection->elements,
            (rm_element){slots + 8 * r->slots.stride * position, object, (uint32_t)index, role});
}

static rm_element_role role_of_values(const reader *r) {
    return r->layout->kind == RM_KIND_DICTIONARY ? RM_VALUE : RM_ELEMENT;
}

static uint64_t position_in_list(const rm_slots *slots, uint64_t index) {
    uint64_t position = slots->first + index;
    return position < slots->capacity ? position : position - slots->capacity;
}

// Only CF's arrays, which may hold plain numbers, can hold 0.
static bool check_element(const reader *r, uint64_t object) {
    return object || r->layout->form == RM_FORM_CF_ARRAY ||
           rm_fail_collection(r->request, r->layout, r->address, "one of its elements is nil");
}

static bool read_list(reader *r) {
    const rm_slots *slots = &r->slots;
    uint64_t count = r->collection->count, room = slots->capacity - slots->first;
    uint64_t before_end = count < room ? count : room;
    if (!load(r, slots->values + 8 * slots->first, before_end) ||
        !load(r, slots->values, count - before_end) ||
        !load(r, slots->keys, slots->keys ? count : 0))
        return false;
    const uint64_t *words = r->collection->words.items;
    for (uint64_t i = 0; i < count; i++) {
        if (!check_element(r, words[i]) || (slots->keys && !check_element(r, words[count + i])))
            return false;
        if (slots->keys)
            add(r, slots->keys, i, words[count + i], i, RM_KEY);
        add(r, slots->values, position_in_list(slots, i), words[i], i, role_of_values(r));
    }
    return true;
}

// `keys` and `values` are where the two start in the collection's `words`.
static bool load_table(reader *r, size_t *keys, size_t *values) {
    const rm_slots *slots = &r->slots;
    *keys = *values = 0;
    if (!slots->keys)
        return load(r, slots->values, slots->capacity);
    *values = slots->stride == 2 ? 1 : slots->capacity;
    if (slots->values == slots->keys + 8 * *values)
        return load(r, slots->keys, 2 * slots->capacity);
    return load(r, slots->keys, slots->capacity) && load(r, slots->values, slots->capacity);
}

static uint64_t from_cf_hash(uint64_t word) {
    return word == RM_CF_HASH_STORED_ZERO ? 0 : word == RM_CF_HASH_STORED_ONES ? UINT64_MAX : word;
}

// Returns how many entries there are. A removed pair leaves a marker for its key and no value.
static uint64_t collect_entries(reader *r, size_t keys, size_t values) {
    const rm_slots *slots = &r->slots;
    const uint64_t *words = r->collection->words.items;
    bool is_cf = r->layout->form == RM_FORM_CF_HASH;
    uint64_t deleted = is_cf ? RM_CF_HASH_DELETED : r->collection->deleted_marker, found = 0;
    r->collection->elements.count = 0;
    for (uint64_t i = 0; i < slots->capacity; i++) {
        uint64_t key = words[keys + i * slots->stride], value = words[values + i * slots->stride];
        if (!key || !value || value == deleted)
            continue;
        if (slots->keys)
            add(r, slots->keys, i, is_cf ? from_cf_hash(key) : key, found, RM_KEY);
        add(r, slots->values, i, is_cf ? from_cf_hash(value) : value, found++, role_of_values(r));
    }
    return found;
}

// Removing from a mutable set leaves the address of a private variable of CoreFoundation. Its
// symbol is seldom at hand, but it is the only member there that is no object.
static bool learn_deleted_marker(reader *r) {
    if (r->collection->deleted_marker || r->layout->kind != RM_KIND_SET ||
        r->layout->form != RM_FORM_TABLE)
        return false;
    for (size_t i = 0; i < r->collection->elements.count; i++) {
        uint64_t member = r->collection->elements.items[i].object;
        rm_place place;
        uint64_t isa;
        if (rm_locate(r->request, member, &place) &&
            strcmp(place.image.name, "CoreFoundation") == 0 &&
            !(rm_read_word(r->request, member, "an isa", &isa) &&
              rm_class_of_isa(r->request, isa))) {
            r->collection->deleted_marker = member;
            return true;
        }
    }
    return false;
}

static bool read_table(reader *r) {
    size_t keys, values;
    if (!load_table(r, &keys, &values))
        return false;
    uint64_t found = collect_entries(r, keys, values);
    if (found > r->collection->count && learn_deleted_marker(r)) {
        found = collect_entries(r, keys, values);
        if (found != r->collection->count)
            r->collection->deleted_marker = 0;
    }
    return found == r->collection->count ||
           rm_fail_collection(r->request, r->layout, r->address,
                              "its count is not the number of slots in use");
}

static reader begin_reading(rm_request *request, const rm_object *object,
                            rm_collection *collection) {
    return (reader){.request = request,
                    .layout = rm_collection_layout_named(object->cls->name),
                    .address = object->address,
                    .collection = collection};
}

static bool read_all(rm_request *request, const rm_object *object, rm_collection *collection) {
    reader r = begin_reading(request, object, collection);
    collection->elements.count = collection->words.count = 0;
    if (rm_find_slots(request, object->cls, r.layout, r.address, collection, &r.slots) &&
        (r.slots.is_hashed ? read_table(&r) : read_list(&r)))
        return true;
    collection->elements.count = 0;
    return false;
}

static bool read_one(rm_request *request, const rm_object *object, uint64_t index, uint64_t *count,
                     uint64_t *element) {
    rm_collection array = {0};
    reader r = begin_reading(request, object, &array);
    if (!rm_find_slots(request, object->cls, r.layout, r.address, &array, &r.slots))
        return false;
    *count = array.count;
    *element = 0;
    if (index >= array.count)
        return true;
    uint64_t slot = r.slots.values + 8 * position_in_list(&r.slots, index);
    return rm_read_word(request, slot, "an array's element", element) &&
           check_element(&r, *element);
}

static rm_collection_kind kind_of(const rm_class *cls) {
    return rm_collection_layout_named(cls->name)->kind;
}

const rm_element_decoder rm_foundation_elements = {kind_of, read_all, read_one};
