/*
 * Frames that compilers do not make, for frames.c. Each takes a function to call and the top of
 * another stack.
 */
#define FUNCTION(name) .text; .p2align 4; .globl name; .type name, %function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

#ifdef __x86_64__

/* Its frame is found by a register that its callees save and use. */
FUNCTION(by_register)
    push %r13
    .cfi_adjust_cfa_offset 8
    .cfi_offset %r13, -16
    mov %rsp, %r13
    .cfi_def_cfa_register %r13
    mov %rsi, %rsp
    call *%rdi
    mov %r13, %rsp
    .cfi_def_cfa_register %rsp
    pop %r13
    .cfi_adjust_cfa_offset -8
    ret
END(by_register)

FUNCTION(by_frame_pointer)
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rsi, %rsp
    call *%rdi
    leave
    .cfi_def_cfa %rsp, 8
    ret
END(by_frame_pointer)

/* CFA = *(*(sp + 2 * 8) - 8) + 8, as a runtime finds it through its record of the stack. */
FUNCTION(by_expression)
    mov %rsp, -8(%rsi)
    mov %rsi, -16(%rsi)
    lea -32(%rsi), %rsp
    .cfi_escape 0x0f, 13, 0x77, 0, 0x32, 0x38, 0x1e, 0x22, 0x06, 0x38, 0x1c, 0x06, 0x23, 8, 0x96
    call *%rdi
    mov 24(%rsp), %rsp
    .cfi_def_cfa %rsp, 8
    ret
END(by_expression)

/* Jumps to the function, with the third argument for its return address. */
FUNCTION(start_stack)
    mov %rsi, %rsp
    push %rdx
    jmp *%rdi
END(start_stack)

#else

FUNCTION(by_register)
    stp x20, x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .cfi_offset x20, -16
    .cfi_offset x30, -8
    mov x20, sp
    .cfi_def_cfa_register x20
    mov sp, x1
    blr x0
    mov sp, x20
    .cfi_def_cfa_register sp
    ldp x20, x30, [sp], 16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x30
    ret
END(by_register)

FUNCTION(by_frame_pointer)
    stp x29, x30, [sp, -16]!
    mov x29, sp
    .cfi_def_cfa x29, 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov sp, x1
    blr x0
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x30
    ret
END(by_frame_pointer)

FUNCTION(by_expression)
    str x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .cfi_offset x30, -16
    mov x2, sp
    stp x1, x2, [x1, -16]
    sub sp, x1, 32
    .cfi_escape 0x0f, 13, 0x8f, 0, 0x32, 0x38, 0x1e, 0x22, 0x06, 0x38, 0x1c, 0x06, 0x23, 16, 0x96
    blr x0
    ldr x2, [sp, 24]
    mov sp, x2
    .cfi_def_cfa sp, 16
    ldr x30, [sp], 16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x30
    ret
END(by_expression)

FUNCTION(start_stack)
    mov sp, x1
    mov x30, x2
    br x0
END(start_stack)

#endif

/* It is never reached. */
FUNCTION(fiber_end)
    ret
END(fiber_end)

    .section .note.GNU-stack, "", %progbits
