// libmalloc's back ends, on a recording of a real heap with some of its words changed. The input
// chooses the recording. Each change is then a recorded word, what to do to it, and an operand.
#include "tests/fuzz/fuzz.h"
#include "tests/unit/recording.h"

#include <glob.h>

enum { MOST_CHANGES = 16, LOOKUPS = 24 };

typedef struct change {
    uint64_t *word;
    uint64_t before;
} change;

static rm_arena *lasting_arena(void) {
    static jmp_buf exhausted;
    static rm_arena arena = {.on_exhaustion = &exhausted};
    return &arena;
}

static recording *choose_recording(uint64_t choice) {
    static RM_ARRAY(recording *) all;
    if (!all.count) {
        glob_t found;
        REQUIRE(glob(RECORDINGS "/*.txt", 0, NULL, &found) == 0);
        for (size_t i = 0; i < found.gl_pathc; i++)
            RM_PUSH(lasting_arena(), all, load_recording(lasting_arena(), found.gl_pathv[i]));
        globfree(&found);
    }
    REQUIRE(all.count);
    return all.items[choice % all.count];
}

static change make_change(input *in, recording *recorded) {
    recorded_word target = recorded->words.items[take(in, 2) % recorded->words.count];
    uint64_t how = take(in, 1);
    uint64_t operand = take(in, 8);
    // Locks and empty entries are zeros, which are not recorded, so a neighbour may be chosen.
    uint64_t distance = how / 4 % 8 * sizeof(uint64_t);
    uint64_t *word = recorded_word_at(lasting_arena(), recorded, target.address + distance);
    const uint64_t values[] = {
        operand,
        *word ^ UINT64_C(1) << operand % 64,
        *word + (uint64_t)rm_sign_extend(operand, 16),
        *recorded->words.items[operand % recorded->words.count].value,
    };
    change made = {word, *word};
    *word = values[how % 4];
    return made;
}

static void look_up(rm_request *request, uint64_t address) {
    rm_malloc_block block;
    if (!rm_block_at(request, address, &block))
        REQUIRE(request->error.message[0]);
    else if (block.state == RM_BLOCK_IN_USE || block.state == RM_BLOCK_FREE)
        REQUIRE(block.allocator &&
                rm_range_has(block.range, rm_strip_memory_tag(request, address)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    recording *recorded = choose_recording(take(&in, 1));
    change changes[MOST_CHANGES];
    size_t count = 0;
    while (in.size && count < MOST_CHANGES)
        changes[count++] = make_change(&in, recorded);

    rm_request *request = look_at_recording(fresh_arena(), recorded);
    REQUIRE(!walk_heap(request).fault);
    for (size_t i = 0; i < LOOKUPS; i++) {
        look_up(request, recorded->used.items[i * recorded->used.count / LOOKUPS].start);
        look_up(request, recorded->freed.items[i * recorded->freed.count / LOOKUPS]);
    }
    while (count--) {
        look_up(request, *changes[count].word);
        *changes[count].word = changes[count].before;
    }
    return 0;
}
