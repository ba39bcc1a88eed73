// The counts of every kind of Swift object, and the side entries that weak references point to.
#include "runtime_model/swift/decoder.h"

// The byte of the count word that changes least, for rm_count_word: the top of the unowned count.
enum { STEADY_BYTE = 3 };

bool rm_read_swift_side_entry(rm_request *request, uint64_t address, rm_swift_side_entry *entry) {
    uint8_t bytes[RM_SWIFT_ENTRY_SIZE];
    if (!rm_read(request, address, sizeof bytes, "Swift's side entry", bytes))
        return false;
    *entry = (rm_swift_side_entry){
        .object = rm_strip_memory_tag(request, rm_u64(bytes)),
        .counts = rm_decode_swift_counts(rm_u64(bytes + RM_SWIFT_ENTRY_COUNTS)),
        .weak = rm_u32(bytes + RM_SWIFT_ENTRY_WEAK_COUNT)};
    return true;
}

bool rm_follow_swift_weak(rm_request *request, rm_swift_reference reference, uint64_t *object) {
    // Objective-C clears its weak references itself.
    if (reference.kind != RM_SWIFT_TO_SIDE_ENTRY) {
        *object = reference.pointer;
        return true;
    }
    rm_swift_side_entry entry;
    if (!rm_read_swift_side_entry(request, reference.pointer, &entry))
        return false;
    if (entry.counts.is_deiniting && entry.counts.is_inline) {
        *object = 0;
        return true;
    }
    uint64_t word;
    if (!rm_read_word(request, entry.object + RM_SWIFT_OBJECT_COUNTS, "Swift's count", &word))
        return false;
    uint64_t side_entry = rm_decode_swift_counts(word).side_entry;
    if (rm_strip_memory_tag(request, side_entry) != rm_strip_memory_tag(request, reference.pointer))
        return rm_fail(request, RM_INVALID, reference.pointer,
                       "a weak reference points to " RM_ADDRESS ", which is no side entry",
                       reference.pointer);
    *object = entry.object;
    return true;
}

static rm_retain_count unknown_count(const char *reason) {
    return rm_unknown_count(RM_COUNTED_BY_SWIFT, reason);
}

rm_retain_count rm_count_swift_object(rm_request *request, const rm_object *object) {
    rm_retain_count count = {
        .home = RM_COUNTED_BY_SWIFT,
        .certainty = RM_EXACT,
        .word = {object->address + RM_SWIFT_OBJECT_COUNTS, sizeof(uint64_t), STEADY_BYTE}};
    uint64_t word;
    if (!rm_read_word(request, count.word.address, "Swift's count", &word))
        return unknown_count(rm_keep_error(request));
    rm_swift_counts counts = rm_decode_swift_counts(word);
    count.swift_side_entry = rm_strip_memory_tag(request, counts.side_entry);
    if (count.swift_side_entry) {
        rm_swift_side_entry entry;
        if (!rm_read_swift_side_entry(request, count.swift_side_entry, &entry))
            return unknown_count(rm_keep_error(request));
        if (entry.object != object->address)
            return unknown_count("Swift's side entry belongs to another object");
        count.word.address = count.swift_side_entry + RM_SWIFT_ENTRY_COUNTS;
        count.swift_weak = entry.weak;
        counts = entry.counts;
    }
    if (counts.is_immortal) {
        count.swift_weak = 0;
        rm_pin_count(&count, "an immortal Swift object has no count");
        return count;
    }
    if (!counts.is_inline)
        return unknown_count("Swift's count word holds neither counts nor a side entry");
    count.swift_unowned = counts.unowned;
    count.is_deallocating = counts.is_deiniting;
    count.may_be_deinitialized = rm_swift_life_of(counts) == RM_SWIFT_DEINITED;
    count.total = counts.strong;
    return count;
}

bool rm_swift_object_looks_alive(rm_request *request, const rm_object *object) {
    rm_retain_count count = rm_count_swift_object(request, object);
    if (count.is_pinned)
        return true;
    return count.certainty == RM_EXACT && !count.is_deallocating &&
           rm_is_likely_unowned_count(count.swift_unowned);
}

rm_count_state rm_decode_swift_count_word(rm_request *request, uint64_t value) {
    (void)request;
    rm_swift_counts counts = rm_decode_swift_counts(value);
    return (rm_count_state){.is_valid = counts.is_inline,
                            .count = counts.strong,
                            .is_deallocating = counts.is_deiniting};
}
