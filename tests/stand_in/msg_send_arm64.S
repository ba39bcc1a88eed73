// objc_msgSend and its variants. As in objc4, it reads the isa, the class and its cache before it
// has a frame, so a bad receiver faults there. After a miss, a function of its own saves the
// argument registers, asks dispatch.c and jumps to the method.
#ifdef __aarch64__

#include "layout.h"

// Moves the argument registers, with stp/str or ldp/ldr. x8 points to a result in memory.
.macro ARGUMENTS pair, single
    \pair x0, x1, [sp, #16]
    \pair x2, x3, [sp, #32]
    \pair x4, x5, [sp, #48]
    \pair x6, x7, [sp, #64]
    \single x8, [sp, #80]
    \pair q0, q1, [sp, #96]
    \pair q2, q3, [sp, #128]
    \pair q4, q5, [sp, #160]
    \pair q6, q7, [sp, #192]
.endm

.macro BEGIN name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro LOOK_UP name, function, to_super
BEGIN \name
    stp x29, x30, [sp, #-224]!
    .cfi_def_cfa_offset 224
    .cfi_offset x29, -224
    .cfi_offset x30, -216
    mov x29, sp
    ARGUMENTS stp, str
    bl \function
    mov x17, x0
    ARGUMENTS ldp, ldr
    ldp x29, x30, [sp], #224
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    .if \to_super
    ldr x0, [x0]
    .endif
    br x17
END \name
.endm

    .text
    .globl objc_msgSend, objc_msgSendSuper, objc_msgSendSuper2
LOOK_UP _objc_msgSend_uncached, imp_for_send, 0
LOOK_UP objc_msgSendSuper, imp_for_super, 1
LOOK_UP objc_msgSendSuper2, imp_for_super2, 1

// Tries only the first bucket, by the hash of method_cache.c.
BEGIN objc_msgSend
    cbz x0, 1f
    tbnz x0, #63, _objc_msgSend_uncached
    ldr x16, [x0]
    and x16, x16, #ISA_CLASS_MASK
    ldr x10, [x16, #16]
    eor x11, x1, x1, lsr #7
    and x11, x11, x10, lsr #48
    and x10, x10, #0xffffffffffff
    add x10, x10, x11, lsl #4
    add x11, x10, #8
    ldar x11, [x11]
    cmp x11, x1
    b.ne _objc_msgSend_uncached
    ldr x17, [x10]
    eor x17, x17, x16
    br x17
1:  // A message to nil returns zero in every result register.
    mov x1, #0
    .irp n, 0, 1, 2, 3
    movi d\n, #0
    .endr
    ret
END objc_msgSend

#endif
    .section .note.GNU-stack, "", %progbits
