#include "runtime_model/weak_table.h"

#include "runtime_model/dense_map.h"
#include "runtime_model/side_table.h"

#include <stdlib.h>

// Most entries are this near their hashed place. Only a search that goes on reads the whole run.
enum { NEAR_ENTRIES = 8 };

// Open addressing with linear probing: both the table of entries and an entry's set of variables.
typedef struct weak_set {
    uint64_t slots, count, mask, max_displacement;
} weak_set;

static bool parse_set(rm_runtime *runtime, const uint8_t *bytes, uint64_t address,
                      unsigned flag_bits, weak_set *set) {
    *set =
        (weak_set){rm_strip(runtime, rm_u64(bytes)), rm_u64(bytes + RM_WEAK_SET_COUNT) >> flag_bits,
                   rm_u64(bytes + RM_WEAK_SET_MASK), rm_u64(bytes + RM_WEAK_SET_MAX_DISPLACEMENT)};
    bool is_sound = set->mask <= UINT32_MAX && !(set->mask & (set->mask + 1)) &&
                    set->count <= (set->slots ? set->mask + 1 : 0) &&
                    set->max_displacement <= set->mask;
    return is_sound || rm_fail_corrupt_table(runtime, address);
}

// Removal leaves no tombstone, so the search goes on past free slots. `address` is 0 for no entry.
static bool find_entry(rm_runtime *runtime, const weak_set *table, uint64_t object,
                       rm_bucket_reader *reader, uint8_t *entry, uint64_t *address) {
    *address = 0;
    if (table->count == 0)
        return true;
    if (table->max_displacement > RM_MAX_WEAK_DISPLACEMENT)
        return rm_fail(runtime, RM_OVER_LIMIT, table->slots,
                       "the weak table at " RM_ADDRESS " claims a probe of more than %d steps",
                       table->slots, RM_MAX_WEAK_DISPLACEMENT);
    uint64_t hash = rm_pointer_hash(object);
    for (uint64_t step = 0; step <= table->max_displacement; step++) {
        uint64_t index = (hash + step) & table->mask;
        uint64_t last = index + (step ? table->max_displacement - step : NEAR_ENTRIES - 1);
        uint64_t at = table->slots + index * RM_WEAK_ENTRY_SIZE;
        uint64_t end =
            table->slots + ((last < table->mask ? last : table->mask) + 1) * RM_WEAK_ENTRY_SIZE;
        const uint8_t *bytes = rm_read_ahead(runtime, reader, at, RM_WEAK_ENTRY_SIZE, end);
        if (!bytes)
            return false;
        if (rm_u64(bytes) == rm_disguise(object)) {
            memcpy(entry, bytes, RM_WEAK_ENTRY_SIZE);
            *address = at;
            break;
        }
    }
    return true;
}

static void add_slot(rm_runtime *runtime, const uint8_t *slot, rm_weak_variables *variables) {
    if (rm_u64(slot))
        RM_PUSH(runtime->arena, variables->addresses, rm_disguise(rm_u64(slot)));
}

static bool read_referrers(rm_runtime *runtime, const uint8_t *entry, uint64_t address,
                           rm_bucket_reader *reader, rm_weak_variables *variables) {
    const uint8_t *referrers = entry + RM_WEAK_ENTRY_REFERRERS;
    if (rm_field(rm_u64(referrers + RM_WEAK_SET_COUNT), 0, RM_WEAK_OUT_OF_LINE_BITS) !=
        RM_WEAK_OUT_OF_LINE) {
        for (size_t i = 0; i < RM_WEAK_INLINE_REFERRERS; i++)
            add_slot(runtime, referrers + i * sizeof(uint64_t), variables);
        return true;
    }
    weak_set set;
    if (!parse_set(runtime, referrers, address, RM_WEAK_OUT_OF_LINE_BITS, &set))
        return false;
    if (set.mask >= RM_MAX_WEAK_SLOTS)
        return rm_fail(runtime, RM_OVER_LIMIT, address,
                       "the weak entry at " RM_ADDRESS " claims more than %d slots", address,
                       RM_MAX_WEAK_SLOTS);
    uint64_t end = set.slots + (set.mask + 1) * sizeof(uint64_t);
    for (uint64_t at = set.slots; at < end && variables->addresses.count <= set.count; at += 8) {
        const uint8_t *slot = rm_read_ahead(runtime, reader, at, sizeof(uint64_t), end);
        if (!slot)
            return false;
        add_slot(runtime, slot, variables);
    }
    return variables->addresses.count == set.count || rm_fail_corrupt_table(runtime, address);
}

static int ascending(const void *left, const void *right) {
    return RM_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool rm_read_weak_variables(rm_runtime *runtime, const rm_object *object,
                            rm_weak_variables *variables) {
    *variables = (rm_weak_variables){0};
    if (object->kind == RM_NIL || object->kind == RM_TAGGED_POINTER ||
        (object->isa.has_fields && !rm_isa_value(&object->isa, RM_WEAKLY_REFERENCED)))
        return true;
    rm_stripe stripe;
    if (!rm_read_stripe(runtime, object->address, &stripe))
        return false;
    // A table or an entry that is growing lacks some of its variables.
    if (stripe.is_locked)
        return rm_fail(runtime, RM_INVALID, stripe.address,
                       "a stopped thread holds the lock of side table %u, which may be changing",
                       stripe.index);
    weak_set table;
    rm_bucket_reader reader = {0};
    uint8_t entry[RM_WEAK_ENTRY_SIZE];
    uint64_t address = 0;
    bool is_whole = parse_set(runtime, stripe.bytes + RM_STRIPE_WEAK_TABLE,
                              stripe.address + RM_STRIPE_WEAK_TABLE, 0, &table) &&
                    find_entry(runtime, &table, object->address, &reader, entry, &address) &&
                    (!address || read_referrers(runtime, entry, address, &reader, variables));
    rm_release(runtime->arena, reader.bytes);
    if (!is_whole)
        variables->addresses.count = 0;
    if (variables->addresses.count)
        qsort(variables->addresses.items, variables->addresses.count, sizeof(uint64_t), ascending);
    return is_whole;
}
