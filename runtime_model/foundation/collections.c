#include "runtime_model/foundation/collections.h"

#include "runtime_model/foundation/collection_slots.h"

// A corrupt count must not cause a huge allocation. Above this many words, the last one has to be
// readable before room is made for them all.
enum { MAX_UNCHECKED_WORDS = 8192 };

typedef struct reader {
    rm_request *request;
    const rm_collection_layout *layout;
    uint64_t address;
    rm_collection *collection;
    rm_slots slots;
} reader;

// Appends words to the collection's `words`.
static bool load_words(reader *r, uint64_t address, size_t count) {
    static const char what[] = "a collection's elements";
    __typeof__(r->collection->words) *words = &r->collection->words;
    uint64_t last;
    if (count == 0)
        return true;
    if (count > MAX_UNCHECKED_WORDS &&
        !rm_read(r->request, address + 8 * (count - 1), 8, what, &last))
        return false;
    if (words->count + count > words->capacity) {
        words->items = rm_resize(r->request->arena, words->items, words->count + count, 8);
        words->capacity = words->count + count;
    }
    uint64_t *added = words->items + words->count;
    words->count += count;
    return rm_read(r->request, address, 8 * count, what, added);
}

// `object` was found `position` slots after `first_slot`, and is the collection's entry `index`.
static void add_element(reader *r, uint64_t first_slot, uint64_t position, uint64_t object,
                        uint64_t index, rm_element_role role) {
    uint64_t slot = first_slot + 8 * r->slots.stride * position;
    RM_PUSH(r->request->arena, r->collection->elements,
            (rm_element){slot, object, (uint32_t)index, role});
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
    if (object || r->layout->form == RM_FORM_CF_ARRAY)
        return true;
    return rm_fail_collection(r->request, r->layout, r->address, "one of its elements is nil");
}

static uint64_t count_wanted(const reader *r) {
    const rm_collection *collection = r->collection;
    return collection->most ? rm_min(collection->count, collection->most) : collection->count;
}

// Loads the values in order, though a ring may wrap, and then any keys.
static bool load_list(reader *r) {
    const rm_slots *slots = &r->slots;
    uint64_t count = count_wanted(r);
    uint64_t before_wrap = rm_min(count, slots->capacity - slots->first);
    if (!load_words(r, slots->values + 8 * slots->first, before_wrap) ||
        !load_words(r, slots->values, count - before_wrap))
        return false;
    return !slots->keys || load_words(r, slots->keys, count);
}

static bool read_list(reader *r) {
    if (!load_list(r))
        return false;
    const rm_slots *slots = &r->slots;
    const uint64_t *words = r->collection->words.items;
    uint64_t count = count_wanted(r);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t value = words[i];
        if (!check_element(r, value))
            return false;
        if (slots->keys) {
            uint64_t key = words[count + i];
            if (!check_element(r, key))
                return false;
            add_element(r, slots->keys, i, key, i, RM_KEY);
        }
        add_element(r, slots->values, position_in_list(slots, i), value, i, role_of_values(r));
    }
    return true;
}

// Loads the keys at the start of the collection's `words`, and the values from `first_value` on. A
// set's members count as both.
static bool load_table(reader *r, size_t *first_value) {
    const rm_slots *slots = &r->slots;
    if (!slots->keys) {
        *first_value = 0;
        return load_words(r, slots->values, slots->capacity);
    }
    bool is_interleaved = slots->stride == 2;
    *first_value = is_interleaved ? 1 : slots->capacity;
    bool is_contiguous = slots->values == slots->keys + 8 * *first_value;
    if (is_contiguous)
        return load_words(r, slots->keys, 2 * slots->capacity);
    return load_words(r, slots->keys, slots->capacity) &&
           load_words(r, slots->values, slots->capacity);
}

// What the word in a used slot stands for.
static uint64_t decode_slot(const reader *r, uint64_t word) {
    if (r->layout->form != RM_FORM_CF_HASH)
        return word;
    if (word == RM_CF_HASH_STORED_ZERO)
        return 0;
    return word == RM_CF_HASH_STORED_ONES ? UINT64_MAX : word;
}

// Returns how many entries there are. A removed pair leaves a marker for its key and no value.
static uint64_t collect_entries(reader *r, size_t first_value) {
    const rm_slots *slots = &r->slots;
    const uint64_t *words = r->collection->words.items;
    bool is_cf = r->layout->form == RM_FORM_CF_HASH;
    uint64_t deleted = is_cf ? RM_CF_HASH_DELETED : r->collection->deleted_marker;
    uint64_t found = 0;
    r->collection->elements.count = 0;
    for (uint64_t i = 0; i < slots->capacity; i++) {
        uint64_t key = words[i * slots->stride];
        uint64_t value = words[first_value + i * slots->stride];
        if (!key || !value || value == deleted)
            continue;
        if (slots->keys)
            add_element(r, slots->keys, i, decode_slot(r, key), found, RM_KEY);
        add_element(r, slots->values, i, decode_slot(r, value), found, role_of_values(r));
        found++;
    }
    return found;
}

static bool is_in_core_foundation(rm_request *request, uint64_t address) {
    rm_place place;
    return rm_locate(request, address, &place) && strcmp(place.image.name, "CoreFoundation") == 0;
}

static bool has_valid_isa(rm_request *request, uint64_t address) {
    uint64_t isa;
    return rm_read_word(request, address, "an isa", &isa) && rm_class_of_isa(request, isa);
}

// Removing from a mutable set leaves the address of a private variable of CoreFoundation. Its
// symbol is usually stripped, but it is the only member in that image that is not an object.
static bool learn_deleted_marker(reader *r) {
    if (r->collection->deleted_marker || r->layout->kind != RM_KIND_SET ||
        r->layout->form != RM_FORM_TABLE)
        return false;
    for (size_t i = 0; i < r->collection->elements.count; i++) {
        uint64_t member = r->collection->elements.items[i].object;
        if (is_in_core_foundation(r->request, member) && !has_valid_isa(r->request, member)) {
            r->collection->deleted_marker = member;
            return true;
        }
    }
    return false;
}

static bool read_table(reader *r) {
    size_t first_value;
    if (!load_table(r, &first_value))
        return false;
    uint64_t found = collect_entries(r, first_value);
    if (found > r->collection->count && learn_deleted_marker(r)) {
        found = collect_entries(r, first_value);
        if (found != r->collection->count)
            r->collection->deleted_marker = 0;
    }
    if (found == r->collection->count)
        return true;
    return rm_fail_collection(r->request, r->layout, r->address,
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
    collection->elements.count = 0;
    collection->words.count = 0;
    if (!rm_find_slots(request, object->cls, r.layout, r.address, collection, &r.slots))
        return false;
    bool is_read = r.slots.is_hashed ? read_table(&r) : read_list(&r);
    if (!is_read)
        collection->elements.count = 0;
    return is_read;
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

bool rm_summarize_collection(rm_request *request, const rm_object *object, rm_summary *summary) {
    rm_collection found = {0};
    reader r = begin_reading(request, object, &found);
    if (!rm_find_slots(request, object->cls, r.layout, r.address, &found, &r.slots))
        return false;
    summary->value = (rm_object_value){.kind = RM_IS_COLLECTION,
                                       .count = found.count,
                                       .has_pairs = found.kind == RM_KIND_DICTIONARY};
    return true;
}

static rm_collection_kind kind_of(const rm_class *cls) {
    return rm_collection_layout_named(cls->name)->kind;
}

const rm_element_decoder rm_foundation_elements = {kind_of, read_all, read_one};
