// Whether memory that starts with an isa is a live object.
#include "runtime_model/class_list.h"
#include "runtime_model/heap/plain.h"
#include "runtime_model/layouts/raw_isa.h"
#include "runtime_model/layouts/swift_count.h"
#include "runtime_model/prefetch.h"
#include "runtime_model/retain_overrides.h"

enum {
    // What an allocator may add to a rounded request: glibc's is the most.
    MOST_SLACK = 24,
    // No real count of unowned or internal references comes near; half of a pointer does.
    LARGEST_LIKELY_COUNT = 1 << 20,
};

bool rm_index_classes(rm_scanner *scanner) {
    rm_runtime *runtime = scanner->runtime;
    rm_class_list list = {0};
    rm_prefetch *prefetch = rm_begin_prefetch(runtime);
    bool is_listed = rm_list_classes(runtime, &list);
    rm_end_prefetch(runtime, prefetch);
    if (!is_listed)
        return false;
    scanner->heap->missing_classes = list.problem;
    unsigned bits = 10;
    while (((size_t)1 << bits) < 4 * list.classes.count)
        bits++;
    scanner->class_shift = 64 - bits;
    // Probes run on past the end instead of wrapping.
    scanner->classes = rm_alloc(runtime->arena, ((size_t)1 << bits) + list.classes.count + 1,
                                sizeof(rm_class_slot));
    for (size_t i = 0; i < list.classes.count; i++) {
        uint64_t address = list.classes.items[i].address;
        rm_class_slot *slot = rm_home_slot(scanner, address);
        while (slot->address)
            slot++;
        slot->address = address;
    }
    rm_release(runtime->arena, list.classes.items);
    // Only a signature may sit beside the class in a raw isa.
    scanner->non_isa_bits =
        runtime->layout && runtime->layout->is_signed ? 7 : 7 | ~runtime->address_mask;
    return true;
}

bool rm_could_be_reference(const rm_scanner *scanner, uint64_t word) {
    uint64_t address = word & scanner->pointer_mask;
    if (address % 8 == 0 && address < RM_ADDRESS_LIMIT)
        return address == 0 || address >= RM_SCAN_PAGE;
    return rm_may_be_tagged(word) && !(word & 1 && rm_class_slot_of(scanner, word));
}

// Each strong ivar could be an object, and the padding is as calloc left it.
static bool has_likely_contents(const rm_scanner *scanner, const rm_heap_type *type,
                                const uint64_t *words, uint64_t room) {
    for (uint64_t left = type->strong_words; left; left &= left - 1)
        if (!rm_could_be_reference(scanner, words[__builtin_ctzll(left)]))
            return false;
    return type->size % RM_MALLOC_ALIGNMENT == 0 || type->size >= RM_SCAN_HEAD ||
           type->size == room || type->is_open_ended || words[type->size / 8] == 0;
}

static uint8_t kept(uint64_t count) {
    return count < RM_COUNT_NOT_KEPT ? (uint8_t)count : RM_COUNT_NOT_KEPT;
}

// The next four say what the object's own header makes of it, and set its count.

static rm_verdict judge_packed(rm_runtime *runtime, const rm_heap_type *type, uint64_t word,
                               rm_candidate *candidate) {
    const rm_isa_layout *layout = runtime->layout;
    if (!layout || runtime->count_rule == RM_RULE_UNKNOWN)
        return RM_POSSIBLE;
    // As rm_isa_is_deallocating and rm_isa_count, without their cost for each of millions.
    uint64_t extra = word >> layout->fields[RM_EXTRA_RC].shift;
    bool has_side_count = word >> layout->fields[RM_HAS_SIDETABLE_RC].shift & 1;
    bool is_less_one = runtime->count_rule == RM_RULE_COUNT_LESS_ONE;
    if (is_less_one ? rm_field(word, layout->fields[RM_DEALLOCATING].shift,
                               layout->fields[RM_DEALLOCATING].width)
                    : !extra && !has_side_count)
        return RM_DEAD;
    candidate->may_have_weak_variables = word >> layout->fields[RM_WEAKLY_REFERENCED].shift & 1;
    if (!has_side_count && type->family == RM_ORDINARY &&
        rm_is_counted_by_runtime(runtime, type->cls))
        candidate->count = kept(extra + is_less_one);
    return RM_LIVE;
}

static rm_verdict judge_block(rm_scanner *scanner, const uint64_t *words, uint64_t room,
                              rm_candidate *candidate) {
    if (room < RM_BLOCK_HEADER_SIZE)
        return RM_NOT_AN_OBJECT;
    uint32_t flags = (uint32_t)words[RM_BLOCK_FLAGS / 8];
    uint64_t invoke = rm_strip_code(scanner->runtime, words[RM_BLOCK_INVOKE / 8]);
    uint64_t descriptor = rm_strip(scanner->runtime, words[RM_BLOCK_DESCRIPTOR / 8]);
    if (!(flags & RM_BLOCK_ON_HEAP) || !invoke)
        return RM_NOT_AN_OBJECT;
    if (flags & RM_BLOCK_DEALLOCATING || !(flags & RM_BLOCK_COUNT_MASK))
        return RM_DEAD;
    uint64_t key = invoke * 0x9e3779b97f4a7c15 + descriptor + ((uint64_t)(flags >> 16) << 48);
    uint32_t *type = rm_map_get(&scanner->block_types, key);
    if (!type) {
        type = rm_alloc(scanner->runtime->arena, 1, sizeof *type);
        *type = rm_add_block_type(scanner->heap, candidate->type, candidate->address);
        rm_map_put(scanner->runtime->arena, &scanner->block_types, key, type);
    }
    if (*type == RM_NO_TYPE)
        return RM_NOT_AN_OBJECT;
    candidate->type = *type;
    candidate->count = kept((flags & RM_BLOCK_COUNT_MASK) >> 1);
    return RM_LIVE;
}

static rm_verdict judge_swift(const rm_scanner *scanner, uint64_t word, rm_candidate *candidate) {
    rm_swift_counts counts = rm_decode_swift_counts(word);
    if (counts.is_immortal)
        return RM_LIVE_IF_POINTED_TO;
    if (!counts.is_inline)
        return rm_filter_passes(&scanner->heap_areas, counts.side_entry) ? RM_LIVE
                                                                         : RM_NOT_AN_OBJECT;
    if (counts.unowned > LARGEST_LIKELY_COUNT)
        return RM_NOT_AN_OBJECT;
    if (counts.is_deiniting)
        return RM_DEAD;
    candidate->count = kept(counts.strong);
    return counts.unowned ? RM_LIVE : RM_NOT_AN_OBJECT;
}

// A plain class pointer is all that these have, and any table of classes has the same.
static rm_verdict judge_raw(const rm_heap_type *type, const uint64_t *words, uint64_t room,
                            rm_setting setting) {
    if (!type->needs_raw_isa)
        return setting != RM_STARTS_BLOCK               ? RM_POSSIBLE_IF_POINTED_TO
               : room <= type->malloc_size + MOST_SLACK ? RM_POSSIBLE
                                                        : RM_NOT_AN_OBJECT;
    if (type->is_os_object && room >= RM_OS_OBJECT_COUNTS + 8) {
        uint64_t counts = words[RM_OS_OBJECT_COUNTS / 8];
        uint32_t internal = (uint32_t)counts + 1, external = (uint32_t)(counts >> 32) + 1;
        if (internal > LARGEST_LIKELY_COUNT || external > LARGEST_LIKELY_COUNT)
            return RM_NOT_AN_OBJECT;
        if (!internal)
            return RM_DEAD;
    }
    return setting == RM_STARTS_BLOCK ? RM_LIVE : RM_LIVE_IF_POINTED_TO;
}

static rm_verdict judge_header(rm_scanner *scanner, const uint64_t *words, uint64_t room,
                               rm_setting setting, rm_candidate *candidate) {
    const rm_heap_type *type = &scanner->heap->types.items[candidate->type];
    if (type->size > room)
        return RM_NOT_AN_OBJECT;
    // Where these keep their counts, a table of classes has another class.
    if ((type->is_os_object || type->family == RM_NATIVE_SWIFT) && room >= 16 && !(words[1] & 1) &&
        rm_class_slot_of(scanner, words[1]))
        return RM_NOT_AN_OBJECT;
    switch (type->family) {
    case RM_ZOMBIE:
        return RM_DEAD;
    case RM_BLOCK:
        return judge_block(scanner, words, room, candidate);
    case RM_NATIVE_SWIFT:
        return judge_swift(scanner, words[1], candidate);
    default:
        return words[0] & 1 ? judge_packed(scanner->runtime, type, words[0], candidate)
                            : judge_raw(type, words, room, setting);
    }
}

static rm_verdict judge(rm_scanner *scanner, uint64_t room, rm_setting setting,
                        rm_candidate *candidate) {
    const uint64_t *words = rm_words_at(scanner, candidate->address);
    rm_verdict verdict = judge_header(scanner, words, room, setting, candidate);
    rm_heap_type *type = &scanner->heap->types.items[candidate->type];
    if (verdict == RM_NOT_AN_OBJECT || type->size > room)
        return RM_NOT_AN_OBJECT;
    if (setting == RM_INSIDE_BUFFER)
        return verdict == RM_DEAD ? RM_NOT_AN_OBJECT : RM_POSSIBLE_IF_POINTED_TO;
    if (verdict != RM_LIVE && verdict != RM_LIVE_IF_POINTED_TO)
        return verdict;
    if (!type->is_prepared)
        rm_prepare_type(scanner->heap, type);
    bool fits = setting == RM_STARTS_BLOCK
                    ? room <= type->malloc_size + MOST_SLACK || type->is_open_ended
                    : setting == RM_ANYWHERE;
    return fits && (!rm_starts_cleared(type) || has_likely_contents(scanner, type, words, room))
               ? verdict
               : RM_POSSIBLE;
}

void rm_forget_isa(rm_heap *heap, rm_known_isa *known) {
    if (known->seen)
        heap->types.items[known->type].live += known->seen;
    *known = (rm_known_isa){0};
}

static void remember_isa(rm_scanner *scanner, uint64_t word, const rm_candidate *live) {
    const rm_heap_type *type = &scanner->heap->types.items[live->type];
    if (!(word & 1) || type->size >= RM_SCAN_HEAD || !rm_starts_cleared(type) ||
        type->is_open_ended)
        return;
    rm_known_isa *known = rm_known_isa_for(scanner, word);
    rm_forget_isa(scanner->heap, known);
    *known = (rm_known_isa){.word = word,
                            .strong_words = type->strong_words,
                            .type = live->type,
                            .size = (uint16_t)type->size,
                            .rooms = (uint16_t)(type->malloc_size + MOST_SLACK + 1 - type->size),
                            .head = (uint16_t)rm_candidate_head(live, RM_NODE_OBJECT)};
}

rm_candidate rm_judge(rm_scanner *scanner, rm_class_slot *slot, uint64_t address, uint64_t room,
                      rm_setting setting) {
    if (!slot->is_read) {
        slot->type = rm_add_class_type(scanner->heap, slot->address);
        slot->is_read = true;
    }
    rm_candidate candidate = {
        address, slot->type, RM_COUNT_NOT_KEPT, RM_NOT_AN_OBJECT, setting == RM_STARTS_BLOCK, true};
    if (slot->type != RM_NO_TYPE)
        candidate.verdict = (uint8_t)judge(scanner, room, setting, &candidate);
    if (candidate.verdict == RM_LIVE)
        remember_isa(scanner, *rm_words_at(scanner, address), &candidate);
    return candidate;
}
