// From the published ivar lists of NSConcreteHashTable and NSConcreteMapTable, and the options in
// NSPointerFunctions.h. The ivars have moved between releases, so each is found by its name.
#include "runtime_model/foundation/pointer_tables.h"

enum {
    MEMORY_OPTIONS = 0xff,
    STRONG_MEMORY = 0,
    WEAK_MEMORY = 5,
    PERSONALITY_OPTIONS = 0xff00,
    OBJECT_PERSONALITY = 0,
    OBJECT_POINTER_PERSONALITY = 2 << 8,
};

// A slice is one column of a table: a struct that starts with a pointer to `capacity` slots.
typedef struct slice {
    const char *ivar, *options_ivar;
    const char *entry_name;
} slice;

static const slice members = {"slice", "options", "member"};
static const slice keys = {"keys", "keyOptions", "key"};
static const slice values = {"values", "valueOptions", "value"};

typedef struct table {
    rm_request *request;
    const rm_object *object;
    const rm_instance_layout *layout;
    uint64_t count, capacity;
} table;

static bool is_map(const rm_class *cls) {
    return strcmp(cls->name, "NSConcreteMapTable") == 0;
}

static bool claims(rm_request *request, const rm_class *cls) {
    return (is_map(cls) || strcmp(cls->name, "NSConcreteHashTable") == 0) &&
           rm_is_system_class(request, cls);
}

static bool fail_layout(const table *t, const char *reason) {
    return rm_fail(t->request, RM_INVALID, t->object->address,
                   "the %s at " RM_ADDRESS " does not fit the known layout: %s",
                   t->object->cls->name, t->object->address, reason);
}

// The first word of an ivar whose encoding starts so.
static bool read_ivar(const table *t, const char *name, const char *encoding, uint64_t *word) {
    const rm_ivar *ivar = rm_ivar_named(t->layout, name);
    if (!ivar || ivar->offset % 8 || ivar->bit_offset ||
        strncmp(ivar->encoding, encoding, strlen(encoding)) != 0)
        return fail_layout(t, "its class has other ivars");
    return rm_read_word(t->request, t->object->address + ivar->offset, "a table", word);
}

// Options of 0 ask for strong references, but nothing published says what a table that was made
// with functions of its own has there.
static bool read_strength(const table *t, const slice *column, rm_strength *strength) {
    uint64_t options;
    if (!read_ivar(t, column->options_ivar, "", &options))
        return false;
    uint64_t memory = options & MEMORY_OPTIONS, personality = options & PERSONALITY_OPTIONS;
    *strength = memory == WEAK_MEMORY ? RM_WEAK : RM_STRENGTH_UNKNOWN;
    bool has_objects =
        (memory == STRONG_MEMORY || memory == WEAK_MEMORY) &&
        (personality == OBJECT_PERSONALITY || personality == OBJECT_POINTER_PERSONALITY);
    return has_objects || rm_fail(t->request, RM_UNSUPPORTED, t->object->address,
                                  "the table's options do not say that it holds objects");
}

// A table's count includes the weak entries that have been cleared since it last looked.
static bool list_slice(const table *t, const slice *column, rm_held_list *list) {
    rm_request *request = t->request;
    rm_strength strength;
    uint64_t items;
    if (!read_strength(t, column, &strength) ||
        !read_ivar(t, column->ivar, "{NSSlice=\"items\"^^v", &items))
        return false;
    items = rm_strip(request, items);
    uint64_t *slots = rm_alloc(request->arena, t->capacity, sizeof *slots);
    if (t->capacity && !rm_read(request, items, 8 * t->capacity, "a table's entries", slots))
        return false;
    uint64_t used = 0;
    for (uint64_t i = 0; i < t->capacity; i++) {
        // Some tables mark their free slots with all ones.
        if (!slots[i] || slots[i] == UINT64_MAX)
            continue;
        used++;
        rm_add_held(request, list,
                    (rm_held){.name = column->entry_name,
                              .slot = items + 8 * i,
                              .pointer = slots[i],
                              .strength = strength,
                              .is_object = true});
    }
    rm_release(request->arena, slots);
    return used <= t->count || fail_layout(t, "more slots are in use than its count says");
}

static bool list_held(rm_request *request, const rm_object *object, rm_held_list *list) {
    table t = {.request = request, .object = object, .layout = rm_layout_of(request, object->cls)};
    if (!t.layout || !read_ivar(&t, "count", "Q", &t.count) ||
        !read_ivar(&t, "capacity", "Q", &t.capacity))
        return false;
    if (t.count > t.capacity)
        return fail_layout(&t, "its count is above its capacity");
    if (t.capacity > RM_MAX_POINTER_TABLE_SLOTS)
        return rm_fail(request, RM_OVER_LIMIT, object->address,
                       "the table at " RM_ADDRESS " has more than %d slots", object->address,
                       RM_MAX_POINTER_TABLE_SLOTS);
    if (is_map(object->cls))
        return list_slice(&t, &keys, list) && list_slice(&t, &values, list);
    return list_slice(&t, &members, list);
}

const rm_decoder rm_pointer_table_decoder = {
    .claims = claims,
    .count = rm_count_instance,
    .read_fields = rm_read_instance_fields,
    .looks_alive = rm_instance_looks_alive,
    .decode_count_word = rm_decode_isa_count,
    .list_held = list_held,
};
