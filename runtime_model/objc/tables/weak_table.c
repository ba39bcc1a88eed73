#include "runtime_model/objc/tables/weak_table.h"

#include "runtime_model/objc/abi/dense_map.h"
#include "runtime_model/objc/tables/side_table.h"

#include <stdlib.h>

// Open addressing with linear probing: both the table of entries and an entry's set of variables.
typedef struct weak_set {
    uint64_t slots, count, mask, max_displacement;
} weak_set;

static bool parse_set(rm_request *request, const uint8_t *bytes, uint64_t address,
                      unsigned flag_bits, weak_set *set) {
    *set = (weak_set){.slots = rm_strip(request, rm_u64(bytes)),
                      .count = rm_u64(bytes + RM_WEAK_SET_COUNT) >> flag_bits,
                      .mask = rm_u64(bytes + RM_WEAK_SET_MASK),
                      .max_displacement = rm_u64(bytes + RM_WEAK_SET_MAX_DISPLACEMENT)};
    // The mask is one less than the capacity, which is a power of two.
    bool is_mask_sound = set->mask <= UINT32_MAX && (set->mask & (set->mask + 1)) == 0;
    uint64_t capacity = set->slots ? set->mask + 1 : 0;
    bool is_sound = is_mask_sound && set->count <= capacity && set->max_displacement <= set->mask;
    return is_sound || rm_fail_corrupt_table(request, address);
}

static uint64_t entry_at(const weak_set *table, uint64_t index) {
    return table->slots + (index & table->mask) * RM_WEAK_ENTRY_SIZE;
}

typedef struct lookup {
    const weak_set *table;
    uint8_t *entry; // the last that was read
} lookup;

// Removal leaves no tombstone, so the search goes on past free slots.
static bool probe_for(rm_request *request, void *context, uint64_t key, uint64_t *address) {
    const lookup *l = context;
    uint64_t hash = rm_pointer_hash(key);
    for (uint64_t step = 0; step <= l->table->max_displacement && !*address; step++) {
        uint64_t at = entry_at(l->table, hash + step);
        if (!rm_read(request, at, RM_WEAK_ENTRY_SIZE, "a table bucket", l->entry))
            return false;
        if (rm_u64(l->entry) == rm_disguise(key))
            *address = at;
    }
    return true;
}

// Adds the entries where the key can be, up to the end of the table.
static void want_entries(rm_request *request, void *context, uint64_t key, rm_batch *batch) {
    enum { MOST_ENTRIES = 64 };
    const weak_set *table = ((const lookup *)context)->table;
    uint64_t home = rm_pointer_hash(key) & table->mask;
    uint64_t more = rm_min(rm_min(table->max_displacement, MOST_ENTRIES), table->mask - home);
    rm_want(request, batch, entry_at(table, home), (1 + more) * RM_WEAK_ENTRY_SIZE);
}

// `address` is 0 for no entry.
static bool find_entry(rm_request *request, const weak_set *table, uint64_t object, uint8_t *entry,
                       uint64_t *address) {
    *address = 0;
    if (table->count == 0)
        return true;
    if (table->max_displacement > RM_MAX_WEAK_DISPLACEMENT)
        return rm_fail(request, RM_OVER_LIMIT, table->slots,
                       "the weak table at " RM_ADDRESS " claims a probe of more than %d steps",
                       table->slots, RM_MAX_WEAK_DISPLACEMENT);
    lookup l = {.table = table};
    l.entry = entry;
    rm_key_search search = {&l, want_entries, probe_for};
    return rm_search_every_tag(request, search, object, address);
}

static void add_slot(rm_request *request, const uint8_t *slot, rm_weak_variables *variables) {
    if (rm_u64(slot))
        RM_PUSH(request->arena, *variables,
                rm_strip_memory_tag(request, rm_disguise(rm_u64(slot))));
}

static bool read_referrers(rm_request *request, const uint8_t *entry, uint64_t address,
                           rm_weak_variables *variables) {
    const uint8_t *referrers = entry + RM_WEAK_ENTRY_REFERRERS;
    uint64_t form = rm_field(rm_u64(referrers + RM_WEAK_SET_COUNT), 0, RM_WEAK_OUT_OF_LINE_BITS);
    if (form != RM_WEAK_OUT_OF_LINE) {
        for (size_t i = 0; i < RM_WEAK_INLINE_REFERRERS; i++)
            add_slot(request, referrers + i * sizeof(uint64_t), variables);
        return true;
    }
    weak_set set;
    if (!parse_set(request, referrers, address, RM_WEAK_OUT_OF_LINE_BITS, &set))
        return false;
    if (set.mask >= RM_MAX_WEAK_SLOTS)
        return rm_fail(request, RM_OVER_LIMIT, address,
                       "the weak entry at " RM_ADDRESS " claims more than %d slots", address,
                       RM_MAX_WEAK_SLOTS);
    uint64_t end = set.slots + (set.mask + 1) * sizeof(uint64_t);
    rm_prefetch(request, set.slots, end - set.slots);
    for (uint64_t at = set.slots; at < end && variables->count <= set.count; at += 8) {
        uint8_t slot[8];
        if (!rm_read(request, at, sizeof slot, "a table bucket", slot))
            return false;
        add_slot(request, slot, variables);
    }
    return variables->count == set.count || rm_fail_corrupt_table(request, address);
}

static int ascending(const void *left, const void *right) {
    return RM_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool rm_read_weak_variables(rm_request *request, uint64_t object, const rm_isa *isa,
                            rm_weak_variables *variables) {
    *variables = (rm_weak_variables){0};
    if (!request->abi->has_objc)
        return true;
    if (isa->has_fields && !rm_isa_value(isa, RM_WEAKLY_REFERENCED))
        return true;
    rm_stripe stripe;
    if (!rm_read_stripe(request, object, &stripe))
        return false;
    // A table or an entry that is growing lacks some of its variables.
    if (stripe.is_locked)
        return rm_fail(request, RM_INVALID, stripe.address,
                       "a stopped thread holds the lock of side table %u, which may be changing",
                       stripe.index);
    weak_set table;
    uint8_t entry[RM_WEAK_ENTRY_SIZE];
    uint64_t address = 0;
    bool is_whole = parse_set(request, stripe.bytes + RM_STRIPE_WEAK_TABLE,
                              stripe.address + RM_STRIPE_WEAK_TABLE, 0, &table) &&
                    find_entry(request, &table, object, entry, &address) &&
                    (!address || read_referrers(request, entry, address, variables));
    if (!is_whole)
        variables->count = 0;
    if (variables->count)
        qsort(variables->items, variables->count, sizeof(uint64_t), ascending);
    return is_whole;
}
