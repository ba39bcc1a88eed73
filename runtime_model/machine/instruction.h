// The one decoder of x86_64 and arm64 machine code.
//
// An instruction is described by what it does to the general registers and to memory: first its
// operations, in order, then the registers that it overwrites in some other way, and last where it
// goes. The description may claim too many writes, but never too few. What a called function does
// is no part of it, and nor is the return address that a call leaves.
#pragma once

#include "runtime_model/target/target.h"

// The general registers have their numbers in instructions. The others are in no processor.
enum {
    RM_GENERAL_REGISTERS = 32,
    RM_ZERO_REGISTER = RM_GENERAL_REGISTERS, // is never written
    RM_UNKNOWN_REGISTER,                     // nor is this: a vector, say, or a segment's base
    RM_SCRATCH_REGISTER,                     // takes a value from one operation to the next
    RM_REGISTERS,
};

// Two registers and a number, added up. The index may be scaled, if the instruction is not exact.
typedef struct rm_sum {
    unsigned base, index;
    uint64_t number;
} rm_sum;

typedef enum rm_operation_kind {
    RM_DO_SET,     // `reg` becomes the low `size` bytes of the sum
    RM_DO_MASK,    // `reg` becomes the sum with some bits changed, by a mask or a signature
    RM_DO_LOAD,    // `reg` becomes the `size` bytes at the sum; 4 may be extended with their sign
    RM_DO_STORE,   // the low `size` bytes of `reg` are stored at the sum
    RM_DO_CLOBBER, // up to `size` bytes at the sum may be overwritten
} rm_operation_kind;

typedef struct rm_operation {
    rm_operation_kind kind;
    unsigned reg, size;
    rm_sum sum;
} rm_operation;

typedef enum rm_control {
    RM_GOES_ON,
    RM_CALLS, // these three go to `target`
    RM_JUMPS,
    RM_BRANCHES, // or on to the next instruction
    RM_RETURNS,
    RM_TRAPS,
    RM_IS_UNREAD, // nothing is known of it, not even its size
} rm_control;

// How an instruction deals with other threads, or with the kernel.
typedef enum rm_synchronization {
    RM_SYNC_NONE,
    RM_SYNC_SWAP,            // cas, or lock cmpxchg, of 4 or 8 bytes
    RM_SYNC_STORE_EXCLUSIVE, // of one register or two
    RM_SYNC_CLEAR_EXCLUSIVE,
    RM_SYNC_WAIT, // for an event or an interrupt
    RM_SYNC_SYSTEM_CALL,
} rm_synchronization;

// The registers of a swap or a store-exclusive.
typedef struct rm_atomic_registers {
    unsigned address, stored;
    unsigned outcome; // gets the value that a swap found, or 0 if a store-exclusive succeeded
} rm_atomic_registers;

typedef struct rm_instruction {
    unsigned size;
    unsigned operation_count;
    rm_operation operations[3];
    uint32_t overwritten; // a bit for each general register
    bool is_exact;        // the operations tell all that it does, but for setting flags

    rm_control control;
    rm_sum target;   // of the registers as the operations leave them
    unsigned tested; // the register of a cbz or a tbz, or else RM_UNKNOWN_REGISTER
    uint64_t tested_bits;
    bool is_taken_if_zero; // unlike cbnz and tbnz

    rm_synchronization synchronization;
    rm_atomic_registers atomic;
} rm_instruction;

// A decoder may look at this many bytes, whatever the size of the instruction.
enum { RM_DECODED_BYTES = 32 };
enum { RM_ARM64_INSTRUCTION_SIZE = 4, RM_ARGUMENT_REGISTERS = 8 };

// A decoder, with the calling convention.
typedef struct rm_processor {
    rm_instruction (*decode)(uint64_t address, const uint8_t *bytes);
    const char *register_names[RM_GENERAL_REGISTERS]; // as a debugger knows them
    unsigned arguments[RM_ARGUMENT_REGISTERS], argument_count;
    unsigned result, swift_self, stack_pointer, frame_pointer;
    uint32_t preserved;           // the registers that a call keeps
    unsigned return_address_size; // that a call pushes
    unsigned link_register;       // that has the return address, where none is pushed
} rm_processor;

extern const rm_processor rm_x86_64, rm_arm64;

static inline const rm_processor *rm_processor_of(const rm_target *target) {
    return target->cpu == RM_CPU_ARM64 ? &rm_arm64 : &rm_x86_64;
}

// Whether it is a call, a jump or a branch to `target.number`.
static inline bool rm_has_fixed_target(const rm_instruction *instruction) {
    return instruction->target.base == RM_ZERO_REGISTER;
}

static inline uint32_t rm_written_registers(const rm_instruction *instruction) {
    uint32_t set = instruction->overwritten;
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        const rm_operation *operation = &instruction->operations[i];
        if (operation->kind != RM_DO_STORE && operation->reg < RM_GENERAL_REGISTERS)
            set |= 1U << operation->reg;
    }
    return set;
}

static inline bool rm_has_register(uint32_t set, unsigned reg) {
    return set >> reg & 1;
}
