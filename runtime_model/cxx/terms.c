#include "runtime_model/cxx/terms.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

rm_term rm_add_terms(rm_term left, rm_term right) {
    rm_term base = left.kind == RM_TERM_NUMBER ? right : left;
    rm_term offset = left.kind == RM_TERM_NUMBER ? left : right;
    if (offset.kind != RM_TERM_NUMBER)
        return rm_blur_term(rm_is_from_this(base) ? base : offset);
    if (base.kind == RM_TERM_UNKNOWN || base.kind >= RM_TERM_MEMBER)
        return rm_blur_term(base);
    return (rm_term){base.kind, base.number + offset.number};
}

rm_term rm_term_of(const rm_machine *machine, rm_sum sum) {
    rm_term term = machine->registers[sum.base];
    if (sum.index != RM_ZERO_REGISTER)
        term = rm_add_terms(term, machine->registers[sum.index]);
    return sum.number ? rm_add_terms(term, rm_number_term(sum.number)) : term;
}

// The low half, with zeros above it.
static rm_term narrow(rm_term term) {
    return term.kind == RM_TERM_NUMBER ? rm_number_term((uint32_t)term.number) : rm_blur_term(term);
}

// The word just below the first stack pointer is 0, and any above it has a huge index.
static uint64_t stack_index(uint64_t offset) {
    return ~offset / 8;
}

// Of the program's own memory only its images are read, for ivars' offsets and imported functions.
// A number is extended with zeros, which is right for an offset.
static rm_term load(rm_machine *machine, rm_term address, uint64_t size) {
    if (address.kind == RM_TERM_THIS && size == 8)
        return (rm_term){RM_TERM_MEMBER, address.number};
    uint64_t index = stack_index(address.number);
    if (address.kind == RM_TERM_STACK && index < RM_MACHINE_STACK_WORDS) {
        rm_term word = machine->stack[index];
        return size == 8 && address.number % 8 == 0 ? word : rm_blur_term(word);
    }
    rm_region segment;
    uint64_t number = 0;
    if (address.kind == RM_TERM_NUMBER &&
        rm_segment_at(machine->request, address.number, &segment) &&
        rm_read_some(machine->request, address.number, size, &number) == size)
        return rm_number_term(number);
    return rm_blur_term(address);
}

static void store(rm_machine *machine, rm_term address, uint64_t size, rm_term value) {
    uint64_t first = stack_index(address.number), last = stack_index(address.number + size - 1);
    if (address.kind != RM_TERM_STACK || rm_max(first, last) >= RM_MACHINE_STACK_WORDS) {
        machine->has_lost_track |= rm_is_from_this(value);
        return;
    }
    machine->stack[first] = size == 8 && first == last ? value : rm_blur_term(value);
    machine->stack[last] = machine->stack[first];
}

void rm_apply_to_terms(rm_machine *machine, const rm_instruction *instruction) {
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        const rm_operation *operation = &instruction->operations[i];
        rm_term *reg = &machine->registers[operation->reg];
        rm_term sum = rm_term_of(machine, operation->sum);
        if (operation->kind == RM_DO_SET)
            *reg = operation->size == 8 ? sum : narrow(sum);
        else if (operation->kind == RM_DO_MASK)
            *reg = rm_blur_term(sum);
        else if (operation->kind == RM_DO_LOAD)
            *reg = load(machine, sum, operation->size);
        else
            store(machine, sum, operation->size, *reg);
    }
}
