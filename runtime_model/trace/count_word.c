#include "runtime_model/trace/count_word.h"

bool rm_find_count_word(rm_request *request, const rm_object *object, rm_count_word *word,
                        uint64_t *count) {
    rm_retain_count found = rm_count_retains(request, object);
    uint64_t address = object->address;
    if (found.is_deallocating)
        return rm_fail(request, RM_ABSENT, address, "it is deallocating, or already freed");
    if (found.home == RM_COUNTED_BY_RUNTIME && object->isa.is_raw)
        return rm_fail(request, RM_UNSUPPORTED, address,
                       "it has a raw isa, so its count is in a side table whose entries move, and "
                       "in no word that can be watched");
    if (found.certainty != RM_EXACT) {
        rm_fail(request, RM_UNSUPPORTED, address, "%s", found.caveat);
        return rm_suggest(request, found.remedy);
    }
    *word = found.word;
    *count = found.total;
    return true;
}

bool rm_read_count_word(rm_request *request, const rm_count_word *word, uint64_t *value) {
    *value = 0;
    return rm_read(request, word->address, word->size, "the count", value);
}

static unsigned spill_bits(const rm_request *request) {
    return request->abi->layout->fields[RM_EXTRA_RC].width - 1;
}

uint64_t rm_spill_size(rm_request *request) {
    return UINT64_C(1) << spill_bits(request);
}

uint64_t rm_count_after(rm_request *request, uint64_t count, const rm_count_state *before,
                        const rm_count_state *after) {
    if (after->is_deallocating)
        return 0;
    if (!after->uses_side_table)
        return after->count;
    // The table holds whole spills, so the isa gives the change modulo a spill. Take the smallest.
    int64_t change = rm_sign_extend(after->count - before->count, spill_bits(request));
    int64_t total = (int64_t)count + change;
    // The total is never less than the isa's part of it.
    return total < (int64_t)after->count ? after->count : (uint64_t)total;
}
