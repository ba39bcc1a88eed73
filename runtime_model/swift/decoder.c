#include "runtime_model/swift/swift.h"

// The byte of the count word that changes least, for rm_count_word: the top of the unowned count.
enum { STEADY_BYTE = 3 };

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return cls->uses_swift_counts;
}

static rm_retain_count unknown_count(const char *reason) {
    return rm_unknown_count(RM_COUNTED_BY_SWIFT, reason);
}

static rm_retain_count count_retains(rm_request *request, const rm_object *object) {
    rm_retain_count count = {
        .home = RM_COUNTED_BY_SWIFT,
        .certainty = RM_EXACT,
        .word = {object->address + RM_SWIFT_OBJECT_COUNTS, sizeof(uint64_t), STEADY_BYTE}};
    uint64_t word;
    if (!rm_read_word(request, count.word.address, "Swift's count", &word))
        return unknown_count(rm_keep_error(request));
    count.swift_side_entry = rm_strip_memory_tag(request, rm_decode_swift_counts(word).side_entry);
    if (count.swift_side_entry) {
        uint8_t entry[RM_SWIFT_ENTRY_SIZE];
        if (!rm_read(request, count.swift_side_entry, sizeof entry, "Swift's side entry", entry))
            return unknown_count(rm_keep_error(request));
        if (rm_strip_memory_tag(request, rm_u64(entry)) != object->address)
            return unknown_count("Swift's side entry belongs to another object");
        count.word.address = count.swift_side_entry + RM_SWIFT_ENTRY_COUNTS;
        word = rm_u64(entry + RM_SWIFT_ENTRY_COUNTS);
        count.swift_weak = rm_u32(entry + RM_SWIFT_ENTRY_WEAK_COUNT);
    }
    rm_swift_counts counts = rm_decode_swift_counts(word);
    if (counts.is_immortal) {
        count.swift_weak = 0;
        rm_pin_count(&count, "an immortal Swift object has no count");
        return count;
    }
    if (!counts.is_inline)
        return unknown_count("Swift's count word holds neither counts nor a side entry");
    count.swift_unowned = counts.unowned;
    count.is_deallocating = counts.is_deiniting;
    count.total = counts.strong;
    return count;
}

static bool looks_alive(rm_request *request, const rm_object *object) {
    rm_retain_count count = count_retains(request, object);
    if (count.is_pinned)
        return true;
    return count.certainty == RM_EXACT && !count.is_deallocating &&
           rm_is_likely_unowned_count(count.swift_unowned);
}

static rm_count_state decode_count_word(rm_request *request, uint64_t value) {
    (void)request;
    rm_swift_counts counts = rm_decode_swift_counts(value);
    return (rm_count_state){.is_valid = counts.is_inline,
                            .count = counts.strong,
                            .is_deallocating = counts.is_deiniting};
}

const rm_decoder rm_swift_decoder = {
    .trait = "swift",
    .has_own_allocator = true,
    .claims = claims,
    .count = count_retains,
    .read_fields = rm_read_instance_fields,
    .looks_alive = looks_alive,
    .decode_count_word = decode_count_word,
};
