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

// Null outside the part of the stack that is kept.
static rm_term *stack_word(rm_machine *machine, uint64_t offset) {
    uint64_t index = ~offset / 8;
    return index < RM_MACHINE_STACK_WORDS ? &machine->stack[index] : NULL;
}

// Of the program's own memory only its images are read, for ivars' offsets and imported functions.
rm_term rm_load_term(rm_machine *machine, rm_term address, uint64_t size) {
    if (address.kind == RM_TERM_THIS && size == 8)
        return (rm_term){RM_TERM_MEMBER, address.number};
    const rm_term *word = stack_word(machine, address.number);
    if (address.kind == RM_TERM_STACK && word)
        return size == 8 && address.number % 8 == 0 ? *word : rm_blur_term(*word);
    rm_region segment;
    uint64_t number = 0;
    if (address.kind == RM_TERM_NUMBER &&
        rm_segment_at(machine->request, address.number, &segment) &&
        rm_read_some(machine->request, address.number, size, &number) == size)
        return rm_number_term(number);
    return rm_blur_term(address);
}

void rm_store_term(rm_machine *machine, rm_term address, uint64_t size, rm_term value) {
    bool is_on_stack = address.kind == RM_TERM_STACK;
    rm_term *first = is_on_stack ? stack_word(machine, address.number) : NULL;
    rm_term *last = is_on_stack ? stack_word(machine, address.number + size - 1) : NULL;
    if (!first || !last) {
        machine->has_lost_track |= rm_is_from_this(value);
        return;
    }
    *first = size == 8 && first == last ? value : rm_blur_term(value);
    *last = *first;
}
