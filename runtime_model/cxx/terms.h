// A processor whose values are known only in terms of a function's first argument. Private to
// destructor.c.
#pragma once

#include "runtime_model/machine/instruction.h"
#include "runtime_model/target/request.h"

typedef enum rm_term_kind {
    RM_TERM_UNKNOWN,
    RM_TERM_NUMBER,
    RM_TERM_STACK,  // the first stack pointer, plus `number`
    RM_TERM_THIS,   // the first argument, plus `number`
    RM_TERM_MEMBER, // the word at that address
    RM_TERM_MIXED,  // something else that came from the first argument
} rm_term_kind;

typedef struct rm_term {
    rm_term_kind kind;
    uint64_t number;
} rm_term;

enum { RM_MACHINE_STACK_WORDS = 256 };

typedef struct rm_machine {
    rm_request *request;
    rm_term registers[RM_REGISTERS];
    rm_term stack[RM_MACHINE_STACK_WORDS]; // downwards from the first stack pointer
    bool has_lost_track; // a value that came from the first argument is now somewhere unknown
} rm_machine;

static inline rm_term rm_number_term(uint64_t number) {
    return (rm_term){RM_TERM_NUMBER, number};
}

static inline bool rm_is_from_this(rm_term term) {
    return term.kind >= RM_TERM_THIS;
}

// The result of an operation on the term that is not followed.
static inline rm_term rm_blur_term(rm_term term) {
    return (rm_term){rm_is_from_this(term) ? RM_TERM_MIXED : RM_TERM_UNKNOWN, 0};
}

rm_term rm_add_terms(rm_term left, rm_term right);
rm_term rm_term_of(const rm_machine *machine, rm_sum sum);
// The instruction must be exact.
void rm_apply_to_terms(rm_machine *machine, const rm_instruction *instruction);
