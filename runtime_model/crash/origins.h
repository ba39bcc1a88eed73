// Where the values that a function was entered with are, at one of its instructions.
//
// A compiler may move an argument anywhere, and overwrite its register at any point. So nothing
// here is assumed from a function's name: its code is followed along every path, and an origin is
// kept only if all paths agree on it. Private to this folder.
#pragma once

#include "runtime_model/machine/instruction.h"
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

enum { RM_ORIGIN_SAVED_WORDS = 24 };

typedef struct rm_origins {
    rm_origin registers[RM_REGISTERS];          // only the general ones last beyond an instruction
    rm_saved_word saved[RM_ORIGIN_SAVED_WORDS]; // in no order; an unused one has no origin
    bool has_called;                            // on some path
} rm_origins;

static inline bool rm_is_same_origin(rm_origin a, rm_origin b) {
    return a.kind == b.kind && a.number == b.number;
}

// Applies one instruction. After a call, that forgets what the called function may overwrite.
void rm_apply_to_origins(const rm_processor *processor, const rm_instruction *instruction,
                         rm_origins *origins);
// Keeps what holds in both. False when that changes nothing.
bool rm_merge_origins(rm_origins *origins, const rm_origins *other);
