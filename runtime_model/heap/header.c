// What the first words of an object say of it. Each kind of object has its own header.
#include "runtime_model/blocks/blocks.h"
#include "runtime_model/foundation/cf_header.h"
#include "runtime_model/heap/scanner.h"
#include "runtime_model/objc/interface/retain_overrides.h"

enum {
    // libdispatch's object_private.h: after the isa come two ints, each a count less one.
    OS_OBJECT_COUNTS = 8,
    // No real count of a dispatch object comes near this; half of a pointer usually passes it.
    LARGEST_LIKELY_COUNT = 1 << 20,
};

static void keep_count(rm_header *header, uint64_t count) {
    uint64_t flags = header->bits & RM_MAY_HAVE_WEAK_VARIABLES;
    header->bits = (uint16_t)(flags | rm_min(count, RM_COUNT_NOT_KEPT));
}

static rm_header_state read_packed_isa(rm_request *request, const rm_heap_type *type, uint64_t word,
                                       rm_header *header) {
    rm_isa isa = rm_isa_of_word(request, word);
    if (!isa.has_fields || isa.count_rule == RM_RULE_UNKNOWN)
        return RM_HEADER_UNKNOWN;
    if (rm_isa_is_deallocating(&isa))
        return RM_HEADER_DEALLOCATING;
    if (!rm_isa_value(&isa, RM_WEAKLY_REFERENCED))
        header->bits = RM_COUNT_NOT_KEPT;
    if (!rm_isa_value(&isa, RM_HAS_SIDETABLE_RC) && type->decoder->count == rm_count_instance &&
        rm_is_counted_by_runtime(request, type->cls))
        keep_count(header, rm_isa_count(&isa, isa.count_rule));
    return RM_HEADER_LIVE;
}

// Closures have a type for each literal, which their code and descriptor tell.
static rm_header_state read_closure(rm_scanner *scanner, uint64_t address, uint64_t room,
                                    rm_header *header) {
    if (room < RM_BLOCK_HEADER_SIZE)
        return RM_HEADER_INVALID;
    const uint64_t *words = rm_words_at(scanner, address);
    uint32_t flags = (uint32_t)words[RM_BLOCK_FLAGS / 8];
    uint64_t invoke = rm_strip_code(scanner->request, words[RM_BLOCK_INVOKE / 8]);
    uint64_t descriptor = rm_strip(scanner->request, words[RM_BLOCK_DESCRIPTOR / 8]);
    if (!(flags & RM_BLOCK_ON_HEAP) || !invoke)
        return RM_HEADER_INVALID;
    uint64_t key = rm_hash_word(invoke) + descriptor + ((uint64_t)(flags >> 16) << 48);
    uint32_t *type = rm_map_get(&scanner->closure_types, key);
    if (!type) {
        type = rm_alloc(scanner->heap->arena, 1, sizeof *type);
        *type = rm_add_block_type(scanner->heap, header->type, address);
        rm_map_put(scanner->heap->arena, &scanner->closure_types, key, type);
    }
    if (*type == RM_NO_TYPE)
        return RM_HEADER_INVALID;
    header->type = *type;
    rm_count_state state = rm_decode_block_flags(flags);
    if (state.is_deallocating || !state.count)
        return RM_HEADER_DEALLOCATING;
    keep_count(header, state.count);
    return RM_HEADER_LIVE;
}

static rm_header_state read_swift_counts(const rm_scanner *scanner, uint64_t word,
                                         rm_header *header) {
    rm_swift_counts counts = rm_decode_swift_counts(word);
    if (!scanner->request->abi->has_objc)
        header->bits = RM_COUNT_NOT_KEPT;
    if (counts.is_immortal)
        return RM_HEADER_RAW;
    if (!counts.is_inline) {
        // A range may leave the side entry out.
        bool has_entry = scanner->heap->is_restricted
                             ? counts.side_entry && counts.side_entry < RM_ADDRESS_LIMIT
                             : rm_filter_passes(&scanner->target_filter, counts.side_entry);
        return has_entry ? RM_HEADER_LIVE : RM_HEADER_INVALID;
    }
    // Deinit gives up the last unowned reference just before the memory is freed.
    if (counts.is_deiniting && (!counts.unowned || rm_is_likely_unowned_count(counts.unowned))) {
        header->bits = rm_swift_head_bits(counts);
        return RM_HEADER_DEALLOCATING;
    }
    if (!rm_is_likely_unowned_count(counts.unowned))
        return RM_HEADER_INVALID;
    keep_count(header, counts.strong);
    return RM_HEADER_LIVE;
}

static rm_header_state read_os_object_counts(uint64_t counts) {
    uint32_t internal = (uint32_t)counts + 1, external = (uint32_t)(counts >> 32) + 1;
    if (internal > LARGEST_LIKELY_COUNT || external > LARGEST_LIKELY_COUNT)
        return RM_HEADER_INVALID;
    return internal ? RM_HEADER_RAW : RM_HEADER_DEALLOCATING;
}

static bool has_cf_count(const rm_heap_type *type) {
    return type->decoder->count == rm_count_cf_object;
}

// Adds what CF's own header says to what the isa has said.
static void read_cf_count(rm_scanner *scanner, uint64_t address, rm_header *header) {
    const rm_cf_class *cls = rm_cf_class_of(scanner->heap->types.items[header->type].cls);
    uint64_t word = rm_words_at(scanner, address)[RM_DARWIN_CF_INFO / 8];
    rm_cf_header cf;
    if (!cls || !rm_decode_cf_header(cls, address, word, &cf) || cf.has_custom_count)
        return;
    if (cf.is_deallocating)
        header->state = RM_HEADER_DEALLOCATING;
    else if (cf.count)
        keep_count(header, cf.count);
}

static rm_header_state read_state(rm_scanner *scanner, uint64_t address, uint64_t room,
                                  rm_header *header) {
    const rm_heap_type *type = &scanner->heap->types.items[header->type];
    const uint64_t *words = rm_words_at(scanner, address);
    if (type->size > room)
        return RM_HEADER_INVALID;
    bool is_swift = type->cls->uses_swift_counts;
    bool has_counts = (is_swift || type->is_os_object) && room >= OS_OBJECT_COUNTS + 8;
    // An array of classes starts as these do, but has another class in place of the counts.
    if (has_counts && !(words[1] & 1) && rm_known_class(&scanner->classes, words[1]))
        return RM_HEADER_INVALID;
    if (is_swift)
        return read_swift_counts(scanner, words[RM_SWIFT_OBJECT_COUNTS / 8], header);
    if (type->decoder->is_dead)
        return RM_HEADER_ZOMBIE;
    if (type->decoder->is_closure)
        return read_closure(scanner, address, room, header);
    if (words[0] & 1)
        return read_packed_isa(scanner->request, type, words[0], header);
    if (has_counts)
        return read_os_object_counts(words[OS_OBJECT_COUNTS / 8]);
    return type->needs_raw_isa ? RM_HEADER_RAW : RM_HEADER_UNEXPECTED;
}

// For the inner loop, which reads each Swift object's own counts.
static rm_known_isa describe_swift_isa(const rm_heap_type *type, uint64_t word, rm_header header) {
    header.bits &= RM_MAY_HAVE_WEAK_VARIABLES;
    uint32_t size = (uint32_t)type->size, largest = (uint32_t)rm_largest_block_for(type);
    return type->is_open_ended ? (rm_known_isa){word, header, size, UINT32_MAX, UINT32_MAX}
                               : (rm_known_isa){word, header, size, largest, size};
}

rm_header rm_read_header(rm_scanner *scanner, rm_class_slot *slot, uint64_t address,
                         uint64_t room) {
    uint64_t word = *rm_words_at(scanner, address);
    rm_known_isa *known = rm_known_isa_for(scanner, word);
    if (known->word == word && !known->swift_extent && known->least_size <= room)
        return known->header;
    rm_header header = {.type = rm_type_of_class(&scanner->classes, slot),
                        .bits = RM_COUNT_NOT_KEPT | RM_MAY_HAVE_WEAK_VARIABLES};
    if (header.type == RM_NO_TYPE)
        return header;
    header.state = read_state(scanner, address, room, &header);
    // A closure's type and size are known only now.
    const rm_heap_type *type = &scanner->heap->types.items[header.type];
    if (type->size > room)
        header.state = RM_HEADER_INVALID;
    bool is_alive = header.state == RM_HEADER_LIVE || header.state == RM_HEADER_RAW;
    if (is_alive && has_cf_count(type) && room >= RM_DARWIN_CF_INFO + sizeof word)
        read_cf_count(scanner, address, &header);
    bool is_swift = type->cls->uses_swift_counts;
    if (header.state == RM_HEADER_DEALLOCATING && !is_swift)
        header.bits = RM_IS_DEALLOCATING;
    if (header.state != RM_HEADER_LIVE)
        return header;
    if (is_swift)
        *known = describe_swift_isa(type, word, header);
    else if (word & 1 && !type->decoder->has_own_allocator && !has_cf_count(type))
        *known = (rm_known_isa){word, header, (uint32_t)type->size,
                                (uint32_t)rm_largest_block_for(type), 0};
    return header;
}

static bool could_be_reference(const rm_scanner *scanner, uint64_t word) {
    uint64_t address = word & scanner->untagged_bits;
    if (address % 8 == 0 && address < RM_ADDRESS_LIMIT)
        return address == 0 || address >= RM_PAGE;
    return rm_may_be_tagged(word) && !(word & 1 && rm_known_class(&scanner->classes, word));
}

bool rm_has_likely_ivars(rm_scanner *scanner, rm_heap_type *type, uint64_t address) {
    if (!type->is_prepared)
        rm_prepare_type(scanner->heap, type);
    const uint64_t *words = rm_words_at(scanner, address);
    for (uint64_t left = type->strong_words; left; left &= left - 1)
        if (!could_be_reference(scanner, words[__builtin_ctzll(left)]))
            return false;
    return true;
}
