#include "runtime_model/crash/origins.h"

enum { LARGEST_FRAME = 1 << 20 };

static rm_origin origin_of(const rm_origins *origins, rm_sum address) {
    if (address.index != RM_ZERO_REGISTER)
        return RM_NO_ORIGIN;
    rm_origin origin = origins->registers[address.base];
    if (address.number == 0)
        return origin;
    int64_t sum = (int64_t)((uint64_t)origin.number + address.number);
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

static rm_origin load(const rm_origins *origins, rm_origin place) {
    if (place.kind == RM_ORIGIN_REGISTER)
        return (rm_origin){RM_ORIGIN_FIRST_WORD, place.number};
    return place.kind == RM_ORIGIN_STACK ? saved_at(origins, place.number) : RM_NO_ORIGIN;
}

static void forget_saved(rm_origins *origins, int64_t start, int64_t end) {
    for (size_t i = 0; i < RM_ORIGIN_SAVED_WORDS; i++)
        if (origins->saved[i].offset + 8 > start && origins->saved[i].offset < end)
            origins->saved[i].origin = RM_NO_ORIGIN;
}

// A store with an index, or through a pointer that is not known to be into the frame, is taken not
// to reach the words that a function has saved. Only a whole word keeps its origin.
static void store(const rm_processor *processor, rm_origins *origins, rm_sum address, unsigned size,
                  rm_origin origin) {
    rm_origin place = origin_of(origins, address);
    if (place.kind != RM_ORIGIN_STACK) {
        bool is_in_frame =
            address.base == processor->stack_pointer || address.base == processor->frame_pointer;
        if (is_in_frame && address.index == RM_ZERO_REGISTER)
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
    for (size_t i = 0; i < RM_GENERAL_REGISTERS; i++)
        has_changed |= merge(&origins->registers[i], other->registers[i]);
    for (size_t i = 0; i < RM_ORIGIN_SAVED_WORDS; i++)
        has_changed |= merge(&origins->saved[i].origin, saved_at(other, origins->saved[i].offset));
    return has_changed;
}

static void forget_registers(rm_origins *origins, uint32_t set) {
    for (unsigned i = 0; i < RM_GENERAL_REGISTERS; i++)
        if (rm_has_register(set, i))
            origins->registers[i] = RM_NO_ORIGIN;
}

static void apply(const rm_processor *processor, const rm_operation *operation,
                  rm_origins *origins) {
    rm_origin *reg = &origins->registers[operation->reg];
    rm_origin sum = origin_of(origins, operation->sum);
    if (operation->kind == RM_DO_STORE || operation->kind == RM_DO_CLOBBER)
        store(processor, origins, operation->sum, operation->size, *reg);
    else if (operation->kind == RM_DO_MASK || operation->size != 8)
        *reg = RM_NO_ORIGIN;
    else
        *reg = operation->kind == RM_DO_LOAD ? load(origins, sum) : sum;
}

void rm_apply_to_origins(const rm_processor *processor, const rm_instruction *instruction,
                         rm_origins *origins) {
    for (unsigned i = 0; i < instruction->operation_count; i++)
        apply(processor, &instruction->operations[i], origins);
    forget_registers(origins, instruction->overwritten);
    origins->has_called |= instruction->synchronization == RM_SYNC_SYSTEM_CALL;
    if (instruction->control != RM_CALLS)
        return;
    forget_registers(origins, ~processor->preserved);
    rm_origin top = origins->registers[processor->stack_pointer];
    forget_saved(origins, INT64_MIN, top.kind == RM_ORIGIN_STACK ? top.number : INT64_MAX);
    origins->has_called = true;
}
