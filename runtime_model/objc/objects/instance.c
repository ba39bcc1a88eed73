// The decoder of ordinary instances: their class describes them, and the runtime counts them in the
// isa and the side table.
#include "runtime_model/objc/classes/class_state.h"
#include "runtime_model/objc/classes/sizes.h"
#include "runtime_model/objc/interface/retain_overrides.h"
#include "runtime_model/objc/objects/object.h"

// In every layout this byte is the top of the class's address, which a retain does not change.
enum { STEADY_ISA_BYTE = 5 };

bool rm_read_instance_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    *fields = (rm_fields){.layout = rm_layout_of(request, object->cls),
                          .cls = object->cls,
                          .size = rm_instance_size(object->cls),
                          .is_allocation_size = true};
    return fields->layout != NULL;
}

static void lower_certainty(rm_retain_count *count, const char *reason) {
    count->certainty = RM_AT_LEAST;
    count->caveat = reason;
}

static void add_side_table(rm_request *request, const rm_object *object, rm_retain_count *count) {
    if (!rm_read_side_entry(request, object->pointer, &count->side)) {
        lower_certainty(count,
                        rm_format(request->arena, "the side table holds part of the count, and %s",
                                  request->error.message));
        return;
    }
    uint64_t word = count->side.word;
    bool is_minus_one = (int64_t)word >> RM_SIDE_COUNT_SHIFT == -1;
    count->has_read_side_table = true;
    count->in_side_table = (word & ~RM_SIDE_PINNED) >> RM_SIDE_COUNT_SHIFT;
    if (object->isa.is_raw)
        count->is_deallocating = word & RM_SIDE_DEALLOCATING;
    if (count->is_deallocating && is_minus_one) {
        // When an isa turns raw, the table gets its count less one. Inside dealloc that is 0 - 1.
        count->in_side_table = 0;
        count->implicit = 0;
    } else if (word & RM_SIDE_PINNED) {
        rm_pin_count(
            count, "the count overflowed the side table and is pinned: the object is never freed");
    } else if (count->side.stripe.is_locked) {
        // Retains on their way between the isa and the table are in neither, and a table that is
        // growing lacks some of its entries.
        lower_certainty(count,
                        "a stopped thread holds the side table's lock: the count may be changing");
    } else if (!object->isa.is_raw && !count->side.bucket &&
               request->abi->count_rule == RM_RULE_COUNT) {
        lower_certainty(count,
                        "has_sidetable_rc is set, but the side table has no entry for the object");
    }
}

static rm_retain_count count_by_runtime(rm_request *request, const rm_object *object) {
    const rm_isa *isa = &object->isa;
    if (!isa->is_raw && !isa->has_fields)
        return rm_unknown_count(
            RM_COUNTED_SOMEWHERE,
            "this runtime's isa layout is unknown, so only the class can be read");
    rm_retain_count count = {
        .home = RM_COUNTED_BY_RUNTIME,
        .certainty = RM_EXACT,
        .in_isa = rm_isa_value(isa, RM_EXTRA_RC),
        .implicit = isa->is_raw || isa->count_rule == RM_RULE_COUNT_LESS_ONE,
        .is_deallocating = rm_isa_is_deallocating(isa),
    };
    if (!isa->is_raw)
        count.word = (rm_count_word){object->address, sizeof(uint64_t), STEADY_ISA_BYTE};
    if (isa->is_raw || rm_isa_value(isa, RM_HAS_SIDETABLE_RC))
        add_side_table(request, object, &count);
    count.total = count.in_isa + count.in_side_table + count.implicit;
    if (!isa->is_raw && isa->count_rule == RM_RULE_UNKNOWN && !count.is_pinned) {
        lower_certainty(&count, "without libobjc's symbols the count rule is unknown: up to "
                                "objc4-787 the count is one more");
        count.remedy = RM_GIVE_COUNT_RULE;
    }
    return count;
}

// The runtime sets the default retain/release bit only once +initialize has returned.
static rm_retain_count count_without_default_bit(rm_request *request, const rm_object *object) {
    const rm_class *metaclass = rm_class_at(request, object->cls->metaclass_address);
    rm_class_rw rw;
    if (!metaclass || !rm_read_class_rw(request, metaclass, &rw))
        return rm_unknown_count(RM_COUNTED_SOMEWHERE, rm_keep_error(request));
    if (rw.flags & RM_RW_INITIALIZED)
        return rm_unknown_count(
            RM_COUNTED_BY_CLASS,
            "the class has custom retain/release, so the isa may not hold its count");
    // A class that has never been sent a message cannot have run an override of retain.
    if (!(rw.flags & RM_RW_INITIALIZING) && !object->isa.is_raw)
        return count_by_runtime(request, object);
    return rm_unknown_count(RM_COUNTED_SOMEWHERE,
                            "the class is not initialized, so the runtime has not recorded whether "
                            "it overrides retain or release");
}

static bool knows_deallocating(const rm_isa *isa, const rm_retain_count *count) {
    if (count->is_deallocating || count->is_pinned)
        return true;
    if (!isa->has_fields)
        return count->has_read_side_table && (count->side.bucket || !count->side.stripe.is_locked);
    return rm_isa_tells_deallocating(isa);
}

rm_retain_count rm_count_instance(rm_request *request, const rm_object *object) {
    rm_retain_count count;
    if (rm_is_counted_by_runtime(request, object->cls)) {
        count = count_by_runtime(request, object);
    } else {
        count = count_without_default_bit(request, object);
        count.is_deallocating |= rm_isa_is_deallocating(&object->isa);
    }
    count.may_be_deallocating = !knows_deallocating(&object->isa, &count);
    return count;
}

rm_count_state rm_decode_isa_count(rm_request *request, uint64_t value) {
    rm_isa isa = rm_isa_of_word(request, value);
    return (rm_count_state){
        .is_valid = isa.has_fields && rm_has_isa_form(request->abi, value),
        .count = rm_isa_count(&isa, isa.count_rule),
        .uses_side_table = rm_isa_value(&isa, RM_HAS_SIDETABLE_RC),
        .is_deallocating = rm_isa_is_deallocating(&isa),
        .is_weakly_referenced = rm_isa_value(&isa, RM_WEAKLY_REFERENCED),
        .has_associations = rm_isa_value(&isa, RM_HAS_ASSOC),
        .class_address = isa.class_address,
    };
}

bool rm_instance_looks_alive(rm_request *request, const rm_object *object) {
    // A word that points to a class is more often a Class variable than a raw isa.
    if (object->isa.is_raw)
        return rm_needs_raw_isa(request, object->cls);
    // Freed memory can keep the isa that it had in dealloc.
    return !rm_isa_is_deallocating(&object->isa);
}

const rm_decoder rm_instance_decoder = {
    .count = rm_count_instance,
    .read_fields = rm_read_instance_fields,
    .looks_alive = rm_instance_looks_alive,
    .decode_count_word = rm_decode_isa_count,
};
