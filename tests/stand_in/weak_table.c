#include "weak_table.h"

#include <stdlib.h>
#include <string.h>

enum { INLINE_REFERRERS = 4, FIRST_OUT_OF_LINE_CAPACITY = 8, FIRST_ENTRY_CAPACITY = 64 };
enum { OUT_OF_LINE_MARK = 2, OUT_OF_LINE_COUNT_SHIFT = 2 };

// The disguised addresses of an object's weak variables: four in place, or else a table whose count
// is shifted and marked. No disguised address has that mark in its low bits.
struct weak_entry {
    uintptr_t object;
    union {
        uintptr_t referrers[INLINE_REFERRERS];
        struct linear_table out_of_line;
    };
};

// Slot widths, in words.
enum { REFERRER_WIDTH = 1, ENTRY_WIDTH = sizeof(struct weak_entry) / sizeof(uintptr_t) };

static uintptr_t capacity_of(const struct linear_table *table) {
    return table->slots ? table->mask + 1 : 0;
}

static bool is_full(struct linear_table table) {
    return table.count >= capacity_of(&table) * 3 / 4;
}

static uintptr_t *slot_at(const struct linear_table *table, size_t width, uintptr_t index) {
    return table->slots + (index & table->mask) * width;
}

// Removal leaves no tombstone, so the search runs past free slots.
static void *find(const struct linear_table *table, size_t width, const void *key) {
    for (uintptr_t step = 0; table->slots && step <= table->max_displacement; step++) {
        uintptr_t *slot = slot_at(table, width, hash_pointer(key) + step);
        if (*slot == disguise(key))
            return slot;
    }
    return NULL;
}

static void place(struct linear_table *table, size_t width, const uintptr_t *contents) {
    uintptr_t start = hash_pointer(undisguise(*contents));
    uintptr_t step = 0;
    while (*slot_at(table, width, start + step))
        step++;
    memcpy(slot_at(table, width, start + step), contents, width * sizeof *contents);
    table->count++;
    if (step > table->max_displacement)
        table->max_displacement = step;
}

static void resize(struct linear_table *table, size_t width, uintptr_t capacity) {
    struct linear_table old = *table;
    *table = (struct linear_table){.slots = allocate_zeroed(capacity, width * sizeof(uintptr_t)),
                                   .mask = capacity - 1};
    for (uintptr_t i = 0; i < capacity_of(&old); i++)
        if (*slot_at(&old, width, i))
            place(table, width, slot_at(&old, width, i));
    free(old.slots);
}

static void insert(struct linear_table *table, size_t width, const uintptr_t *contents,
                   uintptr_t first_capacity) {
    uintptr_t capacity = capacity_of(table);
    if (is_full(*table))
        resize(table, width, capacity ? 2 * capacity : first_capacity);
    place(table, width, contents);
}

static bool is_out_of_line(const struct weak_entry *entry) {
    return (entry->out_of_line.count & 3) == OUT_OF_LINE_MARK;
}

// Inline referrers come back as a table too, with its slots inside the entry.
static struct linear_table referrers_of(struct weak_entry *entry) {
    if (is_out_of_line(entry)) {
        struct linear_table table = entry->out_of_line;
        table.count >>= OUT_OF_LINE_COUNT_SHIFT;
        return table;
    }
    struct linear_table table = {entry->referrers, 0, INLINE_REFERRERS - 1, INLINE_REFERRERS - 1};
    for (size_t i = 0; i < INLINE_REFERRERS; i++)
        table.count += entry->referrers[i] != 0;
    return table;
}

static void store_out_of_line(struct weak_entry *entry, struct linear_table table) {
    table.count = table.count << OUT_OF_LINE_COUNT_SHIFT | OUT_OF_LINE_MARK;
    entry->out_of_line = table;
}

// As in objc4, the entry starts again empty, and gets its referrers back one by one.
static void grow_referrers(struct weak_entry *entry) {
    struct linear_table old = referrers_of(entry);
    uintptr_t capacity = 2 * capacity_of(&old);
    struct linear_table table = {.slots = allocate_zeroed(capacity, sizeof(uintptr_t)),
                                 .mask = capacity - 1};
    for (uintptr_t i = 0; i < capacity_of(&old); i++) {
        if (old.slots[i])
            place(&table, REFERRER_WIDTH, &old.slots[i]);
        store_out_of_line(entry, table);
    }
    free(old.slots);
}

static void add_referrer(struct weak_entry *entry, uintptr_t referrer) {
    struct linear_table table = {0};
    if (is_out_of_line(entry)) {
        if (is_full(referrers_of(entry)))
            grow_referrers(entry);
        table = referrers_of(entry);
    } else {
        for (size_t i = 0; i < INLINE_REFERRERS; i++) {
            if (!entry->referrers[i]) {
                entry->referrers[i] = referrer;
                return;
            }
        }
        for (size_t i = 0; i < INLINE_REFERRERS; i++)
            insert(&table, REFERRER_WIDTH, &entry->referrers[i], FIRST_OUT_OF_LINE_CAPACITY);
    }
    insert(&table, REFERRER_WIDTH, &referrer, FIRST_OUT_OF_LINE_CAPACITY);
    store_out_of_line(entry, table);
}

static void remove_entry(struct linear_table *entries, struct weak_entry *entry) {
    if (is_out_of_line(entry))
        free(entry->out_of_line.slots);
    *entry = (struct weak_entry){0};
    entries->count--;
    uintptr_t capacity = capacity_of(entries);
    if (capacity >= 1024 && entries->count <= capacity / 16)
        resize(entries, ENTRY_WIDTH, capacity / 8);
}

void weak_table_add(struct linear_table *entries, id object, id *variable) {
    struct weak_entry *entry = find(entries, ENTRY_WIDTH, object);
    if (entry) {
        add_referrer(entry, disguise(variable));
        return;
    }
    const uintptr_t first[ENTRY_WIDTH] = {disguise(object), disguise(variable)};
    insert(entries, ENTRY_WIDTH, first, FIRST_ENTRY_CAPACITY);
}

void weak_table_remove(struct linear_table *entries, id object, id *variable) {
    struct weak_entry *entry = find(entries, ENTRY_WIDTH, object);
    if (!entry)
        return;
    struct linear_table referrers = referrers_of(entry);
    uintptr_t *slot = find(&referrers, REFERRER_WIDTH, variable);
    if (!slot)
        return;
    *slot = 0;
    referrers.count--;
    // As in objc4, an out-of-line entry stays, even empty, until its object dies.
    if (is_out_of_line(entry))
        store_out_of_line(entry, referrers);
    else if (referrers.count == 0)
        remove_entry(entries, entry);
}

void weak_table_clear(struct linear_table *entries, id object) {
    struct weak_entry *entry = find(entries, ENTRY_WIDTH, object);
    if (!entry)
        return;
    struct linear_table referrers = referrers_of(entry);
    for (uintptr_t i = 0; i < capacity_of(&referrers); i++) {
        id *variable = undisguise(referrers.slots[i]);
        if (variable && *variable == object)
            *variable = nil;
    }
    remove_entry(entries, entry);
}
