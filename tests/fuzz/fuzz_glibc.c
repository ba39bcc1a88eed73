// The back end for glibc's malloc, on a real heap with a few patches. Each patch changes one word
// that the back end reads when nothing is changed.
#include "tests/fuzz/fuzz.h"
#include "tests/glibc/child.h"

enum { MOST_PATCHES = 8, LOOKUPS = 8 };

typedef struct patch {
    uint64_t address, kind, value;
} patch;

static rm_arena lasting;
static RM_ARRAY(uint64_t) targets;
static patch patches[MOST_PATCHES];
static size_t patch_count;

// Most of what is read is the program's data. Of the rest, what is not zero is most of what counts.
static size_t note_targets(child *self, uint64_t address, uint8_t *bytes, size_t size) {
    (void)self;
    for (size_t offset = 0; offset + 8 <= size; offset += 8) {
        uint64_t word = rm_u64(bytes + offset);
        bool is_empty_bin = address + offset - word <= 24;
        if (word && word != CHURN_FIRST_WORD && word != CHURN_FILLER && !is_empty_bin)
            RM_PUSH(&lasting, targets, address + offset);
    }
    return size;
}

static uint64_t patched(uint64_t word, patch change) {
    switch (change.kind % 4) {
    case 0:
        return change.value;
    case 1:
        return word ^ UINT64_C(1) << change.value % 64;
    case 2:
        return word + 16 * (uint64_t)(int8_t)change.value;
    default: // a link, as safe-linking stores it or plain
        return rm_round_down(targets.items[change.value % targets.count], 16) ^
               (change.kind & 4 ? change.address / RM_PAGE : 0);
    }
}

static size_t apply_patches(child *self, uint64_t address, uint8_t *bytes, size_t size) {
    (void)self;
    for (size_t i = 0; i < patch_count; i++) {
        uint64_t offset = patches[i].address - address;
        if (size < 8 || offset > size - 8)
            continue;
        if (patches[i].kind == UINT8_MAX) // memory ends here
            return offset;
        uint64_t word = patched(rm_u64(bytes + offset), patches[i]);
        memcpy(bytes + offset, &word, 8);
    }
    return size;
}

static void ask(child *heap, input in) {
    static rm_process process;
    rm_request request;
    rm_begin_request(&heap->target, &process, fresh_arena(), (rm_monitor){0}, &request);
    walk_zones(&request);
    for (size_t i = 0; targets.count && i < LOOKUPS; i++) {
        uint64_t address = i < patch_count ? patches[i].address + 8 * (take(&in, 1) % 4)
                                           : targets.items[take(&in, 2) % targets.count];
        rm_malloc_block block;
        if ((i % 2 ? rm_block_at : rm_block_of_object)(&request, address, &block))
            REQUIRE(block.state == RM_NOT_IN_ZONE || rm_range_has(block.range, address));
    }
    rm_forget(&process, RM_EVERYTHING_CHANGED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static child *heap;
    if (!heap) {
        lasting.on_exhaustion = fresh_arena()->on_exhaustion;
        heap = start_child(&lasting, "small", 1);
        heap->filter = note_targets;
        ask(heap, (input){0});
        heap->filter = apply_patches;
    }
    input in = {data, size};
    for (patch_count = 0; patch_count < MOST_PATCHES && in.size > LOOKUPS; patch_count++) {
        patch *next = &patches[patch_count];
        // One time in four, a neighbour: it may be a word that is zero.
        uint64_t choice = take(&in, 4);
        next->address = targets.items[choice % targets.count] - (choice >> 30 ? 0 : 8);
        next->kind = take(&in, 1);
        next->value = take(&in, 8);
    }
    ask(heap, in);
    return 0;
}
