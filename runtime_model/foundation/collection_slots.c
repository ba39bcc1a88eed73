#include "runtime_model/foundation/collection_slots.h"

#include "runtime_model/objc/classes/sizes.h"

typedef struct finder {
    rm_request *request;
    const rm_collection_layout *layout;
    uint64_t address;
    uint8_t fields[RM_LARGEST_COLLECTION_FIELDS];
} finder;

bool rm_fail_collection(rm_request *request, const rm_collection_layout *layout, uint64_t address,
                        const char *reason) {
    return rm_fail(request, RM_INVALID, address,
                   "the %s at " RM_ADDRESS " does not fit the known layout: %s", layout->class_name,
                   address, reason);
}

static bool fail_layout(const finder *f, const char *reason) {
    return rm_fail_collection(f->request, f->layout, f->address, reason);
}

static uint64_t field_value(const finder *f, rm_bit_field field) {
    return rm_field(rm_u64(f->fields + field.offset), field.shift, field.width);
}

static uint64_t pointer_at(const finder *f, unsigned offset) {
    return rm_strip(f->request, rm_u64(f->fields + offset));
}

// The slots follow the fields, in the same allocation.
static void find_inline_slots(const finder *f, rm_collection *collection, rm_slots *slots) {
    slots->values = f->address + collection->size;
    if (collection->kind == RM_KIND_DICTIONARY) {
        slots->stride = 2;
        slots->keys = slots->values;
        slots->values += 8;
    }
    collection->size += 8 * slots->stride * slots->capacity;
}

// The slots have an allocation of their own. Keys have a second one, or come first in this one.
static void find_out_of_line_slots(const finder *f, rm_collection *collection, rm_slots *slots) {
    uint64_t size = 8 * slots->capacity;
    slots->values = pointer_at(f, f->layout->values);
    collection->storage[0] = (rm_range){slots->values, size};
    if (f->layout->keys) {
        slots->keys = pointer_at(f, f->layout->keys);
        collection->storage[1] = (rm_range){slots->keys, size};
    } else if (collection->kind == RM_KIND_DICTIONARY) {
        slots->keys = slots->values;
        slots->values += size;
        collection->storage[0].size += size;
    }
}

static rm_strength cf_array_strength(uint64_t callbacks) {
    switch (callbacks) {
    case RM_CF_ARRAY_TYPE_CALLBACKS:
        return RM_STRONG;
    case RM_CF_ARRAY_NO_CALLBACKS:
        return RM_UNRETAINED;
    default:
        return RM_STRENGTH_UNKNOWN;
    }
}

static bool find_cf_array_slots(const finder *f, rm_collection *collection, rm_slots *slots) {
    uint64_t storage = rm_field(f->fields[RM_CF_INFO], 0, 2);
    uint64_t callbacks = rm_field(f->fields[RM_CF_INFO], 2, 2);
    collection->strength = cf_array_strength(callbacks);
    if (callbacks == RM_CF_ARRAY_OWN_CALLBACKS)
        collection->size += RM_CF_ARRAY_CALLBACKS_SIZE;
    if (storage == RM_CF_ARRAY_IMMUTABLE) {
        find_inline_slots(f, collection, slots);
        return true;
    }
    if (storage != RM_CF_ARRAY_DEQUE)
        return fail_layout(f, "its kind of storage is unknown");
    uint64_t deque = pointer_at(f, f->layout->values);
    uint8_t header[RM_CF_DEQUE_SLOTS] = {0};
    if (deque && !rm_read(f->request, deque, sizeof header, "a CFArray's storage", header))
        return false;
    slots->values = deque + RM_CF_DEQUE_SLOTS;
    slots->first = rm_u64(header + RM_CF_DEQUE_FIRST);
    slots->capacity = rm_u64(header + RM_CF_DEQUE_CAPACITY);
    if (deque)
        collection->storage[0] = (rm_range){deque, RM_CF_DEQUE_SLOTS + 8 * slots->capacity};
    // Unlike a ring, a deque never wraps.
    if (slots->first > slots->capacity || collection->count > slots->capacity - slots->first)
        return fail_layout(f, "its elements run past its capacity");
    return true;
}

static rm_strength cf_hash_strength(const finder *f, unsigned retain_shift) {
    uint64_t callbacks = rm_u64(f->fields + RM_CF_HASH_CALLBACKS);
    uint64_t retain = rm_field(callbacks, retain_shift, RM_CF_HASH_CALLBACK_BITS);
    uint64_t release =
        rm_field(callbacks, retain_shift + RM_CF_HASH_RETAIN_TO_RELEASE, RM_CF_HASH_CALLBACK_BITS);
    bool has_special_slots = rm_u16(f->fields + RM_CF_HASH_FLAGS) & RM_CF_HASH_SPECIAL_SLOTS;
    bool are_callbacks_off = f->fields[RM_CF_HASH_STATE] & RM_CF_HASH_CALLBACKS_OFF;
    if (has_special_slots || are_callbacks_off)
        return RM_STRENGTH_UNKNOWN;
    if (retain == RM_CF_NO_CALLBACK && release == RM_CF_NO_CALLBACK)
        return RM_UNRETAINED;
    bool retains = retain == RM_CF_RETAIN_CALLBACK || retain == RM_CF_COPY_STRING_CALLBACK;
    return retains && release == RM_CF_RELEASE_CALLBACK ? RM_STRONG : RM_STRENGTH_UNKNOWN;
}

static bool find_cf_hash_slots(const finder *f, rm_collection *collection, rm_slots *slots) {
    unsigned expected = collection->kind == RM_KIND_DICTIONARY ? RM_CF_HASH_HAS_KEYS : 0;
    unsigned flags = rm_u16(f->fields + RM_CF_HASH_FLAGS);
    if ((flags & (RM_CF_HASH_HAS_KEYS | RM_CF_HASH_HAS_COUNTS)) != expected)
        return fail_layout(f, "its flags are those of another kind of table");
    collection->strength = cf_hash_strength(f, RM_CF_HASH_VALUE_RETAIN_SHIFT);
    collection->key_strength = cf_hash_strength(f, RM_CF_HASH_KEY_RETAIN_SHIFT);
    find_out_of_line_slots(f, collection, slots);
    return true;
}

static bool find_by_form(const finder *f, rm_collection *collection, rm_slots *slots) {
    const rm_collection_layout *layout = f->layout;
    switch (layout->form) {
    case RM_FORM_EMPTY:
        break;
    case RM_FORM_SINGLE:
        collection->count = 1;
        slots->capacity = 1;
        slots->values = f->address + layout->values;
        slots->keys = layout->keys ? f->address + layout->keys : 0;
        break;
    case RM_FORM_INLINE_LIST:
    case RM_FORM_INLINE_TABLE:
        find_inline_slots(f, collection, slots);
        break;
    case RM_FORM_LIST:
    case RM_FORM_RING:
    case RM_FORM_TABLE:
        find_out_of_line_slots(f, collection, slots);
        break;
    case RM_FORM_CF_ARRAY:
        return find_cf_array_slots(f, collection, slots);
    case RM_FORM_CF_HASH:
        return find_cf_hash_slots(f, collection, slots);
    }
    return true;
}

static bool check_bounds(const finder *f, const rm_collection *collection, const rm_slots *slots) {
    if (collection->count > slots->capacity)
        return fail_layout(f, "its count is above its capacity");
    if (collection->count && slots->first >= slots->capacity)
        return fail_layout(f, "its first element is past its capacity");
    if (slots->capacity > RM_MAX_COLLECTION_SLOTS)
        return rm_fail(f->request, RM_OVER_LIMIT, f->address,
                       "the %s at " RM_ADDRESS " has more than %d slots", f->layout->class_name,
                       f->address, RM_MAX_COLLECTION_SLOTS);
    for (size_t i = 0; i < RM_COUNT_OF(collection->storage); i++) {
        rm_range range = collection->storage[i];
        if (range.size && (range.start == 0 || range.start % 8))
            return fail_layout(f, "its storage is null or misaligned");
    }
    return true;
}

// Whether the class's instance size must equal the layout's. CF's classes do not declare all their
// fields as ivars.
static bool has_known_instance_size(rm_collection_form form) {
    return form != RM_FORM_EMPTY && form != RM_FORM_CF_ARRAY && form != RM_FORM_CF_HASH;
}

bool rm_find_slots(rm_request *request, const rm_class *cls, const rm_collection_layout *layout,
                   uint64_t address, rm_collection *collection, rm_slots *slots) {
    finder f = {request, layout, address, {0}};
    if (has_known_instance_size(layout->form) && rm_instance_size(cls) != layout->size)
        return fail_layout(&f, "its class has another instance size");
    if (!rm_read(request, address + layout->shift, layout->size, "a collection", f.fields))
        return false;

    collection->kind = layout->kind;
    collection->count = field_value(&f, layout->count);
    collection->strength = layout->is_constant ? RM_UNRETAINED : RM_STRONG;
    collection->key_strength = collection->strength;
    collection->size = layout->shift + layout->size;
    memset(collection->storage, 0, sizeof collection->storage);
    collection->may_share_storage = layout->copy_on_write && pointer_at(&f, layout->copy_on_write);

    bool stores_capacity = layout->capacity.width > 0;
    *slots = (rm_slots){.stride = 1,
                        .capacity =
                            stores_capacity ? field_value(&f, layout->capacity) : collection->count,
                        .first = field_value(&f, layout->first),
                        .is_hashed = stores_capacity && layout->form != RM_FORM_RING};
    // A hash table stores its capacity as an index into a list of primes.
    if (slots->is_hashed && !rm_hash_table_size(slots->capacity, &slots->capacity))
        return fail_layout(&f, "no hash table has its size");
    return find_by_form(&f, collection, slots) && check_bounds(&f, collection, slots);
}
