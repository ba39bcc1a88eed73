// Viewers cut ids to 32 bits, so an address cannot be one. Blocks start at multiples of 16, and a
// heap lies in a few windows of 16 GB, which are laid over each other at scattered offsets. That
// gives the odd ids. The rare node whose odd id is taken gets an even one from a hash.
#include "plugin/commands/snapshot/snapshot.h"

enum { GRAIN_BITS = 4, SLOT_BITS = 30, IDS_IN_A_PAGE = 4096 };

// False when the id was taken before.
static bool take(snapshot_ids *ids, uint32_t id) {
    uint8_t *page = rm_map_get(&ids->pages, id / IDS_IN_A_PAGE);
    if (!page) {
        page = rm_alloc(ids->arena, IDS_IN_A_PAGE / 8, 1);
        rm_map_put(ids->arena, &ids->pages, id / IDS_IN_A_PAGE, page);
    }
    uint8_t *byte = &page[id % IDS_IN_A_PAGE / 8];
    uint8_t bit = (uint8_t)(1 << id % 8);
    bool is_free = id >= FIRST_FREE_ID && !(*byte & bit);
    *byte |= bit;
    return is_free;
}

static uint32_t hashed_slot(uint64_t key) {
    return (uint32_t)(rm_hash_word(key) >> (64 - SLOT_BITS));
}

uint32_t take_snapshot_id(snapshot_ids *ids, uint64_t address) {
    const uint32_t slots = UINT32_C(1) << SLOT_BITS;
    uint64_t grain = address >> GRAIN_BITS;
    uint32_t slot = (uint32_t)((grain + hashed_slot(grain >> SLOT_BITS)) % slots);
    if (take(ids, 2 * slot + 1))
        return 2 * slot + 1;
    slot = hashed_slot(address);
    while (!take(ids, 2 * slot))
        slot = (slot + 1) % slots;
    return 2 * slot;
}
