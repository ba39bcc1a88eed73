// Where the values that a function was entered with are, at one of its instructions.
//
// A compiler may move an argument anywhere, and overwrite its register at any point. So nothing
// here is assumed from a function's name: its code is followed along every path, and an origin is
// kept only if all paths agree on it. Private to this folder.
#pragma once

#include "runtime_model/target/request.h"

typedef enum rm_origin_kind {
    RM_ORIGIN_UNKNOWN,
    RM_ORIGIN_REGISTER,   // what register `number` held on entry
    RM_ORIGIN_FIRST_WORD, // the word that it pointed to
    RM_ORIGIN_STACK,      // the stack pointer on entry, plus `number`
} rm_origin_kind;

typedef struct rm_origin {
    rm_origin_kind kind;
    int32_t number;
} rm_origin;

#define RM_NO_ORIGIN ((rm_origin){RM_ORIGIN_UNKNOWN, 0})

typedef struct rm_saved_word {
    int32_t offset; // from the stack pointer on entry
    rm_origin origin;
} rm_saved_word;

enum { RM_ORIGIN_REGISTERS = 32, RM_ORIGIN_SAVED_WORDS = 24 };

typedef struct rm_origins {
    rm_origin registers[RM_ORIGIN_REGISTERS];   // by their numbers in instructions
    rm_saved_word saved[RM_ORIGIN_SAVED_WORDS]; // in no order; an unused one has no origin
    bool has_called;                            // on some path
} rm_origins;

typedef enum rm_step_kind {
    RM_STEP_UNREAD, // an instruction whose effects are not known
    RM_STEP_NEXT,
    RM_STEP_CALL,
    RM_STEP_BRANCH, // to `target`, or to the next instruction
    RM_STEP_JUMP,
    RM_STEP_INDIRECT_JUMP,
    RM_STEP_END, // a return or a trap
} rm_step_kind;

typedef struct rm_step {
    rm_step_kind kind;
    unsigned size;
    int64_t target; // from the start of this instruction
} rm_step;

// A step may look at this many bytes, whatever the size of its instruction.
enum { RM_STEP_REACH = 32 };

typedef struct rm_instruction_set {
    // Applies one instruction, apart from what a function that it calls may do.
    rm_step (*step)(rm_origins *origins, const uint8_t *bytes);
    const char *register_names[RM_ORIGIN_REGISTERS];
    unsigned arguments[3], stack_pointer;
    uint32_t preserved;           // the registers that a call keeps
    uint64_t return_address_size; // that a call pushes
    int32_t link_register;        // that has the return address, where none is pushed
} rm_instruction_set;

extern const rm_instruction_set rm_x86_64_instructions, rm_arm64_instructions;

static inline bool rm_is_same_origin(rm_origin a, rm_origin b) {
    return a.kind == b.kind && a.number == b.number;
}

// An address in memory: a register's value, plus an offset.
typedef struct rm_operand {
    rm_origin base;
    int64_t offset;
    bool is_in_frame; // the register is the stack pointer or the frame pointer
} rm_operand;

rm_origin rm_origin_plus(rm_origin origin, int64_t offset);
rm_origin rm_load_origin(const rm_origins *origins, rm_operand address);
// Only a whole word keeps its origin.
void rm_store_origin(rm_origins *origins, rm_operand address, unsigned size, rm_origin origin);
// Keeps what holds in both. False when that changes nothing.
bool rm_merge_origins(rm_origins *origins, const rm_origins *other);
// Forgets what a called function may overwrite.
void rm_apply_call(const rm_instruction_set *set, rm_origins *origins);
