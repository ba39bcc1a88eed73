#include "runtime_model/cxx/machine.h"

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

rm_term rm_narrow_term(rm_term term) {
    return term.kind == RM_TERM_NUMBER ? rm_number_term((uint32_t)term.number) : rm_blur_term(term);
}

// The word just below the first stack pointer is 0, and any above it has a huge index.
static uint64_t stack_index(uint64_t offset) {
    return ~offset / 8;
}

// Of the program's own memory only its images are read, for ivars' offsets and imported functions.
rm_term rm_load_term(rm_machine *machine, rm_term address, uint64_t size) {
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

void rm_store_term(rm_machine *machine, rm_term address, uint64_t size, rm_term value) {
    uint64_t first = stack_index(address.number), last = stack_index(address.number + size - 1);
    if (address.kind != RM_TERM_STACK || rm_max(first, last) >= RM_MACHINE_STACK_WORDS) {
        machine->has_lost_track |= rm_is_from_this(value);
        return;
    }
    machine->stack[first] = size == 8 && first == last ? value : rm_blur_term(value);
    machine->stack[last] = machine->stack[first];
}
