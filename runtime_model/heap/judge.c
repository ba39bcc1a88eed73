// Whether memory that starts with an isa is a live object.
#include "runtime_model/blocks/blocks.h"
#include "runtime_model/heap/plain.h"
#include "runtime_model/objc/classes/class_list.h"
#include "runtime_model/objc/interface/retain_overrides.h"
#include "runtime_model/swift/counts.h"

enum {
    // What an allocator may add to a rounded request: glibc's is the most.
    MOST_SLACK = 24,
    // libdispatch's object_private.h: after the isa come two ints, each a count less one.
    OS_OBJECT_COUNTS = 8,
    // No real count of a dispatch object comes near this; half of a pointer usually passes it.
    LARGEST_LIKELY_COUNT = 1 << 20,
};

bool rm_index_classes(rm_scanner *scanner) {
    // In a sparse table, a word that names no class is usually refused at the first probe.
    enum { SPARSENESS = 2, FEWEST_ENTRIES = 512 };
    rm_request *request = scanner->request;
    rm_class_list list = {0};
    if (!rm_list_classes(request, &list))
        return false;
    size_t count = list.classes.count;
    scanner->heap->missing_classes = list.problem;
    scanner->class_slots = rm_alloc(request->arena, count, sizeof(rm_class_slot));
    rm_map_reserve(request->arena, &scanner->classes, rm_max(SPARSENESS * count, FEWEST_ENTRIES));
    for (size_t i = 0; i < count; i++) {
        rm_class_slot *slot = &scanner->class_slots[i];
        slot->address = list.classes.items[i].address;
        rm_map_put(request->arena, &scanner->classes, slot->address, slot);
    }
    rm_release(request->arena, list.classes.items);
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

static rm_verdict judge_packed(rm_request *request, const rm_heap_type *type, uint64_t word,
                               rm_candidate *candidate) {
    const rm_isa_layout *layout = request->abi->layout;
    if (!layout || request->abi->count_rule == RM_RULE_UNKNOWN)
        return RM_POSSIBLE;
    // As rm_isa_is_deallocating and rm_isa_count, without their cost for each of millions.
    uint64_t extra = word >> layout->fields[RM_EXTRA_RC].shift;
    bool has_side_count = word >> layout->fields[RM_HAS_SIDETABLE_RC].shift & 1;
    bool is_less_one = request->abi->count_rule == RM_RULE_COUNT_LESS_ONE;
    if (is_less_one ? rm_field(word, layout->fields[RM_DEALLOCATING].shift,
                               layout->fields[RM_DEALLOCATING].width)
                    : !extra && !has_side_count)
        return RM_DEAD;
    candidate->may_have_weak_variables = word >> layout->fields[RM_WEAKLY_REFERENCED].shift & 1;
    if (!has_side_count && type->decoder->count == rm_count_instance &&
        rm_is_counted_by_runtime(request, type->cls))
        candidate->count = kept(extra + is_less_one);
    return RM_LIVE;
}

static rm_verdict judge_block(rm_scanner *scanner, const uint64_t *words, uint64_t room,
                              rm_candidate *candidate) {
    if (room < RM_BLOCK_HEADER_SIZE)
        return RM_NOT_AN_OBJECT;
    uint32_t flags = (uint32_t)words[RM_BLOCK_FLAGS / 8];
    uint64_t invoke = rm_strip_code(scanner->request, words[RM_BLOCK_INVOKE / 8]);
    uint64_t descriptor = rm_strip(scanner->request, words[RM_BLOCK_DESCRIPTOR / 8]);
    if (!(flags & RM_BLOCK_ON_HEAP) || !invoke)
        return RM_NOT_AN_OBJECT;
    rm_count_state state = rm_decode_block_flags(flags);
    if (state.is_deallocating || !state.count)
        return RM_DEAD;
    uint64_t key = rm_hash_word(invoke) + descriptor + ((uint64_t)(flags >> 16) << 48);
    uint32_t *type = rm_map_get(&scanner->block_types, key);
    if (!type) {
        type = rm_alloc(scanner->request->arena, 1, sizeof *type);
        *type = rm_add_block_type(scanner->heap, candidate->type, candidate->address);
        rm_map_put(scanner->request->arena, &scanner->block_types, key, type);
    }
    if (*type == RM_NO_TYPE)
        return RM_NOT_AN_OBJECT;
    candidate->type = *type;
    candidate->count = kept(state.count);
    return RM_LIVE;
}

static rm_verdict judge_swift(const rm_scanner *scanner, uint64_t word, rm_candidate *candidate) {
    rm_swift_counts counts = rm_decode_swift_counts(word);
    if (counts.is_immortal)
        return RM_LIVE_IF_POINTED_TO;
    if (!counts.is_inline)
        return rm_filter_passes(&scanner->heap_areas, counts.side_entry) ? RM_LIVE
                                                                         : RM_NOT_AN_OBJECT;
    // Deinit gives up the last unowned reference just before the memory is freed.
    if (counts.is_deiniting && (!counts.unowned || rm_is_likely_unowned_count(counts.unowned)))
        return RM_DEAD;
    if (!rm_is_likely_unowned_count(counts.unowned))
        return RM_NOT_AN_OBJECT;
    candidate->count = kept(counts.strong);
    return RM_LIVE;
}

// A plain class pointer is all that these have, and any table of classes has the same.
static rm_verdict judge_raw(const rm_heap_type *type, const uint64_t *words, uint64_t room,
                            rm_setting setting) {
    if (!type->needs_raw_isa)
        return setting != RM_STARTS_BLOCK               ? RM_POSSIBLE_IF_POINTED_TO
               : room <= type->malloc_size + MOST_SLACK ? RM_POSSIBLE
                                                        : RM_NOT_AN_OBJECT;
    if (type->is_os_object && room >= OS_OBJECT_COUNTS + 8) {
        uint64_t counts = words[OS_OBJECT_COUNTS / 8];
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
    // A table of classes starts like one of these objects, but has a class where the counts go.
    bool is_swift = type->cls->uses_swift_counts;
    if ((type->is_os_object || is_swift) && room >= 16 && !(words[1] & 1) &&
        rm_class_slot_of(scanner, words[1]))
        return RM_NOT_AN_OBJECT;
    if (is_swift)
        return judge_swift(scanner, words[1], candidate);
    if (type->decoder->is_dead)
        return RM_DEAD;
    if (type->decoder->is_closure)
        return judge_block(scanner, words, room, candidate);
    if (words[0] & 1)
        return judge_packed(scanner->request, type, words[0], candidate);
    return judge_raw(type, words, room, setting);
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
    return fits && (type->decoder->has_own_allocator ||
                    has_likely_contents(scanner, type, words, room))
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
    if (!(word & 1) || type->size >= RM_SCAN_HEAD || type->decoder->has_own_allocator ||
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
