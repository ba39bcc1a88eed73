#include "runtime_model/inspect/swift_header.h"

#include "runtime_model/swift/counts.h"

static const struct {
    const char *name;
    rm_bits bits;
} places[] = {
    [RM_PURE_SWIFT_DEALLOC] = {"PureSwiftDealloc", {0, 1}},
    [RM_UNOWNED_COUNT] = {"UnownedRefCount", {RM_SWIFT_UNOWNED_SHIFT, RM_SWIFT_UNOWNED_BITS}},
    [RM_IS_DEINITING] = {"IsDeiniting", {RM_SWIFT_DEINITING_BIT, 1}},
    [RM_STRONG_EXTRA_COUNT] = {"StrongExtraRefCount",
                               {RM_SWIFT_STRONG_SHIFT, RM_SWIFT_STRONG_BITS}},
    [RM_IMMORTAL_MARK] = {"IsImmortal", {0, RM_SWIFT_DEINITING_BIT}},
    [RM_SIDE_ENTRY_ADDRESS] = {"SideTable", {0, RM_SWIFT_SIDE_ENTRY_BIT}},
    [RM_SIDE_ENTRY_MARK] = {"SideTableMark", {RM_SWIFT_SIDE_ENTRY_BIT, 1}},
    [RM_USE_SLOW_COUNT] = {"UseSlowRC", {RM_SWIFT_SLOW_BIT, 1}},
};

static void add_field(rm_arena *arena, rm_swift_word *word, rm_swift_count_field field) {
    rm_bits bits = places[field].bits;
    uint64_t value = rm_field(word->value, bits.shift, bits.width);
    RM_PUSH(arena, word->fields, (rm_swift_word_field){field, places[field].name, bits, value});
}

static rm_swift_word read_word(rm_request *request, uint64_t address) {
    rm_swift_word word = {.address = address};
    if (!rm_read_word(request, address, "Swift's count", &word.value))
        return word;
    rm_arena *arena = request->arena;
    rm_swift_counts counts = rm_decode_swift_counts(word.value);
    if (counts.side_entry) {
        add_field(arena, &word, RM_SIDE_ENTRY_ADDRESS);
        add_field(arena, &word, RM_SIDE_ENTRY_MARK);
    } else {
        if (counts.is_immortal) {
            add_field(arena, &word, RM_IMMORTAL_MARK);
        } else {
            add_field(arena, &word, RM_PURE_SWIFT_DEALLOC);
            add_field(arena, &word, RM_UNOWNED_COUNT);
        }
        add_field(arena, &word, RM_IS_DEINITING);
        add_field(arena, &word, RM_STRONG_EXTRA_COUNT);
    }
    add_field(arena, &word, RM_USE_SLOW_COUNT);
    return word;
}

rm_swift_header rm_read_swift_header(rm_request *request, const rm_object *object,
                                     const rm_retain_count *count) {
    rm_swift_header header = {read_word(request, object->address + RM_SWIFT_OBJECT_COUNTS), {0}};
    if (count->swift_side_entry)
        header.in_side_entry = read_word(request, count->swift_side_entry + RM_SWIFT_ENTRY_COUNTS);
    return header;
}
