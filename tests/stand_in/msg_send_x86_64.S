// objc_msgSend and its variants. As in objc4, each reads the isa, the class and its cache before it
// has a frame, so a bad receiver faults there. After a miss, a function of its own saves the
// argument registers, asks dispatch.c and jumps to the method.
#ifdef __x86_64__

#include "layout.h"

.macro BEGIN name, is_exported=1
    .if \is_exported
    .globl \name
    .endif
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

// Leaves the IMP in %r11 and every argument as it was. %rax counts a variadic call's vectors.
.macro LOOK_UP function, receiver, selector
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $136, %rsp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, \n * 16(%rsp)
    .endr
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    push %\register
    .endr
    mov \receiver, %rdi
    mov \selector, %rsi
    call \function
    mov %rax, %r11
    .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups \n * 16(%rsp), %xmm\n
    .endr
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
.endm

.macro UNCACHED name, receiver, selector
BEGIN \name, is_exported=0
    LOOK_UP imp_for_send, \receiver, \selector
    jmp *%r11
END \name
.endm

// Tries only the first bucket. Leaves the IMP in %r11, or goes to `miss`.
.macro TRY_CACHE receiver, selector, miss
    test $1, \receiver
    jnz \miss
    movabs $(ISA_CLASS_MASK), %r10
    and (\receiver), %r10
    mov 24(%r10), %r11d
    and \selector, %r11
    shl $4, %r11
    add 16(%r10), %r11
    cmp (%r11), \selector
    jne \miss
    mov 8(%r11), %r11
    xor %r10, %r11
.endm

// A message to nil returns zero in every result register. The compiler zeroes structs in memory.
.macro SEND name, receiver, selector, x87_results=0, in_memory=0
BEGIN \name
    test \receiver, \receiver
    jz 1f
    .if \in_memory
    // The cached IMP may be _objc_msgForward, which does not take its arguments in this order.
    TRY_CACHE \receiver, \selector, _objc_msgSend_stret_uncached
    jmp _objc_msgSend_stret_uncached
    .else
    TRY_CACHE \receiver, \selector, _objc_msgSend_uncached
    jmp *%r11
    .endif
1:
    .rept \x87_results
    fldz
    .endr
    xor %eax, %eax
    xor %edx, %edx
    xorps %xmm0, %xmm0
    xorps %xmm1, %xmm1
    .if \in_memory
    mov %rdi, %rax
    .endif
    ret
END \name
.endm

.macro SEND_SUPER name, function, super, selector
BEGIN \name
    LOOK_UP \function, \super, \selector
    mov (\super), \super
    jmp *%r11
END \name
.endm

    .text
UNCACHED _objc_msgSend_uncached, %rdi, %rsi
UNCACHED _objc_msgSend_stret_uncached, %rsi, %rdx
SEND objc_msgSend, %rdi, %rsi
SEND objc_msgSend_fpret, %rdi, %rsi, x87_results=1
SEND objc_msgSend_fp2ret, %rdi, %rsi, x87_results=2
SEND objc_msgSend_stret, %rsi, %rdx, in_memory=1
SEND_SUPER objc_msgSendSuper, imp_for_super, %rdi, %rsi
SEND_SUPER objc_msgSendSuper2, imp_for_super2, %rdi, %rsi
SEND_SUPER objc_msgSendSuper_stret, imp_for_super, %rsi, %rdx
SEND_SUPER objc_msgSendSuper2_stret, imp_for_super2, %rsi, %rdx

#endif
    .section .note.GNU-stack, "", %progbits
