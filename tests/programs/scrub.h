// Old pointers on the stack and in registers keep a leak from being certain.
#ifndef ISA_TESTS_SCRUB_H
#define ISA_TESTS_SCRUB_H

// Wipes the stack below the caller, and the registers that a call may change.
__attribute__((noinline, zero_call_used_regs("all-gpr"))) static void scrub(void) {
    volatile char bytes[32768];
    for (unsigned i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

#endif
