// A processor whose values are known only in terms of a function's first argument. Private to
// destructor.c and to the decoders of instructions.
#pragma once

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

enum { RM_MACHINE_REGISTERS = 32, RM_MACHINE_STACK_WORDS = 256, RM_LONGEST_INSTRUCTION = 16 };

typedef struct rm_machine {
    rm_request *request;
    rm_term registers[RM_MACHINE_REGISTERS]; // by their numbers in instructions
    rm_term stack[RM_MACHINE_STACK_WORDS];   // downwards from the first stack pointer
    bool has_lost_track; // a value that came from the first argument is now somewhere unknown
} rm_machine;

typedef enum rm_flow { RM_FLOW_UNKNOWN, RM_GOES_ON, RM_CALLS, RM_JUMPS, RM_RETURNS } rm_flow;

typedef struct rm_instruction {
    rm_flow flow; // unknown for a conditional branch, and for any instruction that is not read
    uint64_t size;
    rm_term target; // of a call or a jump
} rm_instruction;

// What differs between processors.
typedef struct rm_processor {
    // Applies the instruction at `address`, whose bytes are given, apart from any change of flow.
    rm_instruction (*step)(rm_machine *machine, uint64_t address, const uint8_t *bytes);
    unsigned first_argument, stack_pointer;
    uint32_t arguments, preserved; // sets of registers; a call keeps the second
    uint64_t return_address_size;  // that a call pushes
} rm_processor;

extern const rm_processor rm_x86_64_processor, rm_arm64_processor;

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
// The low half, with zeros above it.
rm_term rm_narrow_term(rm_term term);
// Fewer than 8 bytes are extended with zeros.
rm_term rm_load_term(rm_machine *machine, rm_term address, uint64_t size);
void rm_store_term(rm_machine *machine, rm_term address, uint64_t size, rm_term value);
