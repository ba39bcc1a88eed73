#include "runtime_model/retain_count.h"
#include "runtime_model/layouts/block.h"
#include "runtime_model/layouts/swift.h"
#include "runtime_model/layouts/swift_count.h"
#include "runtime_model/retain_overrides.h"

static rm_retain_count no_count(rm_count_home home, const char *reason) {
    return (rm_retain_count){.home = home, .caveat = reason};
}

static void pin(rm_retain_count *count, const char *reason) {
    count->is_pinned = true;
    count->certainty = RM_UNKNOWN;
    count->caveat = reason;
}

static void add_side_table(rm_runtime *runtime, const rm_object *object, rm_retain_count *count) {
    if (!rm_read_side_entry(runtime, object->address, &count->side)) {
        count->certainty = RM_AT_LEAST;
        count->caveat = rm_format(runtime->arena, "the side table holds part of the count, and %s",
                                  runtime->error.message);
        return;
    }
    uint64_t word = count->side.word;
    count->has_read_side_table = true;
    count->in_side_table = (word & ~RM_SIDE_PINNED) >> RM_SIDE_COUNT_SHIFT;
    if (object->isa.is_raw)
        count->is_deallocating = word & RM_SIDE_DEALLOCATING;
    if (count->is_deallocating &&
        word >> RM_SIDE_COUNT_SHIFT == UINT64_MAX >> RM_SIDE_COUNT_SHIFT) {
        // An isa that turns raw inside dealloc moves its count less one, -1, to the table.
        count->in_side_table = count->implicit = 0;
    } else if (word & RM_SIDE_PINNED) {
        pin(count, "the count overflowed the side table and is pinned: the object is never freed");
    } else if (count->side.stripe.is_locked) {
        count->caveat = "a stopped thread holds the side table's lock: the count may be changing";
        // Retains on their way between the isa and the table are in neither, and a table that is
        // growing lacks some of its entries.
        count->certainty = RM_AT_LEAST;
    } else if (!object->isa.is_raw && !count->side.bucket && runtime->count_rule == RM_RULE_COUNT) {
        count->certainty = RM_AT_LEAST;
        count->caveat = "has_sidetable_rc is set, but the side table has no entry for the object";
    }
}

static rm_retain_count count_by_runtime(rm_runtime *runtime, const rm_object *object) {
    const rm_isa *isa = &object->isa;
    if (!isa->is_raw && !isa->has_fields)
        return no_count(RM_COUNTED_SOMEWHERE,
                        "this runtime's isa layout is unknown, so only the class can be read");
    rm_retain_count count = {
        .home = RM_COUNTED_BY_RUNTIME,
        .certainty = RM_EXACT,
        .in_isa = rm_isa_value(isa, RM_EXTRA_RC),
        .implicit = isa->is_raw || isa->count_rule == RM_RULE_COUNT_LESS_ONE,
        .is_deallocating = rm_isa_is_deallocating(isa),
    };
    if (isa->is_raw || rm_isa_value(isa, RM_HAS_SIDETABLE_RC))
        add_side_table(runtime, object, &count);
    count.total = count.in_isa + count.in_side_table + count.implicit;
    if (!isa->is_raw && isa->count_rule == RM_RULE_UNKNOWN && !count.is_pinned) {
        count.certainty = RM_AT_LEAST;
        count.caveat = "without libobjc's symbols the count rule is unknown: up to objc4-787 the "
                       "count is one more; pass --count-rule";
    }
    return count;
}

static rm_retain_count count_by_swift(rm_runtime *runtime, uint64_t object) {
    rm_retain_count count = {.home = RM_COUNTED_BY_SWIFT, .certainty = RM_EXACT};
    uint64_t word;
    if (!rm_read_word(runtime, object + RM_SWIFT_OBJECT_COUNTS, "Swift's count", &word))
        return no_count(count.home, rm_keep_error(runtime));
    count.swift_side_entry = rm_decode_swift_counts(word).side_entry;
    if (count.swift_side_entry) {
        uint8_t entry[RM_SWIFT_ENTRY_SIZE];
        if (!rm_read(runtime, count.swift_side_entry, sizeof entry, "Swift's side entry", entry))
            return no_count(count.home, rm_keep_error(runtime));
        if (rm_u64(entry) != object)
            return no_count(count.home, "Swift's side entry belongs to another object");
        word = rm_u64(entry + RM_SWIFT_ENTRY_COUNTS);
        count.swift_weak = rm_u32(entry + RM_SWIFT_ENTRY_WEAK_COUNT);
    }
    rm_swift_counts counts = rm_decode_swift_counts(word);
    if (counts.is_immortal) {
        count.swift_weak = 0;
        pin(&count, "an immortal Swift object has no count");
        return count;
    }
    if (!counts.is_inline)
        return no_count(count.home, "Swift's count word holds neither counts nor a side entry");
    count.swift_unowned = counts.unowned;
    count.is_deallocating = counts.is_deiniting;
    count.total = counts.strong;
    return count;
}

static rm_retain_count count_in_block(rm_runtime *runtime, uint64_t block) {
    uint32_t flags;
    if (!rm_read_u32(runtime, block + RM_BLOCK_FLAGS, "the block's flags", &flags))
        return no_count(RM_COUNTED_IN_BLOCK, rm_keep_error(runtime));
    if (!(flags & RM_BLOCK_ON_HEAP))
        return no_count(RM_COUNTED_NOWHERE, "a stack or global block has no retain count");
    rm_retain_count count = {.home = RM_COUNTED_IN_BLOCK,
                             .certainty = RM_EXACT,
                             .total = (flags & RM_BLOCK_COUNT_MASK) >> 1,
                             .is_deallocating = flags & RM_BLOCK_DEALLOCATING};
    if ((flags & RM_BLOCK_COUNT_MASK) == RM_BLOCK_COUNT_MASK)
        pin(&count, "the block's count overflowed and is pinned: it is never freed");
    return count;
}

// The runtime sets the default retain/release bit only once +initialize has returned.
static rm_retain_count count_without_default_bit(rm_runtime *runtime, const rm_object *object) {
    rm_class metaclass;
    if (!rm_read_class(runtime, object->cls->metaclass_address, &metaclass))
        return no_count(RM_COUNTED_SOMEWHERE, rm_keep_error(runtime));
    if (metaclass.rw_flags & RM_RW_INITIALIZED)
        return no_count(RM_COUNTED_BY_CLASS,
                        "the class has custom retain/release, so the isa may not hold its count");
    // A class that has had no message has run no override of retain either.
    if (!(metaclass.rw_flags & RM_RW_INITIALIZING) && !object->isa.is_raw)
        return count_by_runtime(runtime, object);
    return no_count(RM_COUNTED_SOMEWHERE, "the class is not initialized, so the runtime has not "
                                          "recorded whether it overrides retain or release");
}

static rm_retain_count count_by_family(rm_runtime *runtime, const rm_object *object) {
    if (object->kind != RM_INSTANCE)
        return no_count(RM_COUNTED_NOWHERE, object->kind == RM_NIL ? "nil has no retain count"
                                            : object->kind == RM_TAGGED_POINTER
                                                ? "a tagged pointer has no retain count"
                                                : "a class object has no retain count");
    switch (object->family) {
    case RM_ZOMBIE:
        return no_count(RM_COUNTED_NOWHERE, "a zombie has been deallocated, and has no count");
    case RM_CONSTANT_STRING:
        return no_count(RM_COUNTED_NOWHERE, "a constant string is immortal, and has no count");
    case RM_CORE_FOUNDATION:
        return no_count(RM_COUNTED_BY_CLASS, "a CF object keeps its count itself, not in the isa");
    case RM_BLOCK:
        return count_in_block(runtime, object->address);
    case RM_NATIVE_SWIFT:
        return count_by_swift(runtime, object->address);
    case RM_ORDINARY:
        break;
    }
    if (rm_is_counted_by_runtime(runtime, object->cls))
        return count_by_runtime(runtime, object);
    rm_retain_count count = count_without_default_bit(runtime, object);
    count.is_deallocating |= rm_isa_is_deallocating(&object->isa);
    return count;
}

static bool knows_deallocating(const rm_object *object, const rm_retain_count *count) {
    const rm_isa *isa = &object->isa;
    if (count->home == RM_COUNTED_NOWHERE || count->is_deallocating || count->is_pinned)
        return true;
    if (count->home == RM_COUNTED_BY_SWIFT || count->home == RM_COUNTED_IN_BLOCK)
        return count->certainty == RM_EXACT;
    if (!isa->has_fields)
        return count->has_read_side_table && (count->side.bucket || !count->side.stripe.is_locked);
    // Under one rule a count of 0 means deallocating, and under the other a fresh object.
    return isa->count_rule != RM_RULE_UNKNOWN || rm_isa_value(isa, RM_EXTRA_RC) ||
           rm_isa_value(isa, RM_HAS_SIDETABLE_RC);
}

rm_retain_count rm_count_retains(rm_runtime *runtime, const rm_object *object) {
    rm_retain_count count = count_by_family(runtime, object);
    count.may_be_deallocating = !knows_deallocating(object, &count);
    return count;
}
