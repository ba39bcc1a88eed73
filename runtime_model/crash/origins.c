#include "runtime_model/crash/origins.h"

enum { LARGEST_FRAME = 1 << 20 };

rm_origin rm_origin_plus(rm_origin origin, int64_t offset) {
    if (offset == 0)
        return origin;
    int64_t sum = origin.number + offset;
    if (origin.kind != RM_ORIGIN_STACK || sum < -LARGEST_FRAME || sum > LARGEST_FRAME)
        return RM_NO_ORIGIN;
    return (rm_origin){RM_ORIGIN_STACK, (int32_t)sum};
}

static rm_origin saved_at(const rm_origins *origins, int32_t offset) {
    for (size_t i = 0; i < RM_ORIGIN_SAVED_WORDS; i++)
        if (origins->saved[i].origin.kind && origins->saved[i].offset == offset)
            return origins->saved[i].origin;
    return RM_NO_ORIGIN;
}

rm_origin rm_load_origin(const rm_origins *origins, rm_operand address) {
    rm_origin place = rm_origin_plus(address.base, address.offset);
    if (place.kind == RM_ORIGIN_REGISTER)
        return (rm_origin){RM_ORIGIN_FIRST_WORD, place.number};
    return place.kind == RM_ORIGIN_STACK ? saved_at(origins, place.number) : RM_NO_ORIGIN;
}

static void forget_saved(rm_origins *origins, int64_t start, int64_t end) {
    for (size_t i = 0; i < RM_ORIGIN_SAVED_WORDS; i++)
        if (origins->saved[i].offset + 8 > start && origins->saved[i].offset < end)
            origins->saved[i].origin = RM_NO_ORIGIN;
}

// A store through any other pointer is taken not to reach the words that a function has saved.
void rm_store_origin(rm_origins *origins, rm_operand address, unsigned size, rm_origin origin) {
    rm_origin place = rm_origin_plus(address.base, address.offset);
    if (place.kind != RM_ORIGIN_STACK) {
        if (address.is_in_frame)
            forget_saved(origins, INT64_MIN, INT64_MAX);
        return;
    }
    forget_saved(origins, place.number, place.number + (int64_t)size);
    for (size_t i = 0; size == 8 && i < RM_ORIGIN_SAVED_WORDS; i++)
        if (!origins->saved[i].origin.kind) {
            origins->saved[i] = (rm_saved_word){place.number, origin};
            return;
        }
}

static bool merge(rm_origin *origin, rm_origin other) {
    bool is_lost = origin->kind && !rm_is_same_origin(*origin, other);
    if (is_lost)
        *origin = RM_NO_ORIGIN;
    return is_lost;
}

bool rm_merge_origins(rm_origins *origins, const rm_origins *other) {
    bool has_changed = other->has_called && !origins->has_called;
    origins->has_called |= other->has_called;
    for (size_t i = 0; i < RM_ORIGIN_REGISTERS; i++)
        has_changed |= merge(&origins->registers[i], other->registers[i]);
    for (size_t i = 0; i < RM_ORIGIN_SAVED_WORDS; i++)
        has_changed |= merge(&origins->saved[i].origin, saved_at(other, origins->saved[i].offset));
    return has_changed;
}

void rm_apply_call(const rm_instruction_set *set, rm_origins *origins) {
    for (unsigned i = 0; i < RM_ORIGIN_REGISTERS; i++)
        if (!rm_field(set->preserved, i, 1))
            origins->registers[i] = RM_NO_ORIGIN;
    rm_origin top = origins->registers[set->stack_pointer];
    forget_saved(origins, INT64_MIN, top.kind == RM_ORIGIN_STACK ? top.number : INT64_MAX);
    origins->has_called = true;
}
