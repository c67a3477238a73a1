/*
 * Assembly as codecs have it: no unwind data, no .type and no .size. Each function counts its
 * argument down. Frames are not cleared, so they hold the return addresses of earlier calls.
 */
#define FUNCTION(name) .text; .p2align 4; .globl name; name:

#ifdef __x86_64__
#define COUNT 1: dec %rdi; jnz 1b

FUNCTION(codec_leaf)
    COUNT
    ret

FUNCTION(codec_saving)
    push %rbp
    push %rbx
    sub $200, %rsp
    mov %rdi, %rbp
2:  dec %rbp
    jnz 2b
    add $200, %rsp
    pop %rbx
    pop %rbp
    ret

/* As x86inc aligns a frame, and picks a loop by a table. */
FUNCTION(codec_aligned)
    push %r12
    mov %rsp, %rax
    and $-64, %rsp
    sub $192, %rsp
    mov %rax, 184(%rsp)
    lea 3f(%rip), %rax
    jmp *%rax
    .p2align 4
3:  COUNT
    mov 184(%rsp), %rsp
    pop %r12
    ret

FUNCTION(codec_calling)
    sub $24, %rsp
    call .Lcalled
    add $24, %rsp
    ret
.Lcalled:
    push %rbx
    COUNT
    pop %rbx
    ret

FUNCTION(codec_jumping)
    nop
    jmp .Lneighbour
.Lneighbour:
    COUNT
    ret

FUNCTION(codec_before)
    ret
.Lbetween:
    COUNT
    ret

FUNCTION(codec_back)
    jmp .Lbetween

#else
#define COUNT 1: subs x0, x0, 1; b.ne 1b

FUNCTION(codec_leaf)
    COUNT
    ret

FUNCTION(codec_saving)
    stp x29, x19, [sp, -208]!
    stp d8, d9, [sp, -16]!
    mov x29, x0
2:  subs x29, x29, 1
    b.ne 2b
    ldp d8, d9, [sp], 16
    ldp x29, x19, [sp], 208
    ret

FUNCTION(codec_aligned)
    stp x19, x30, [sp, -16]!
    mov x19, sp
    sub x1, x19, 192
    and sp, x1, -64
    adr x30, 3f
    br x30
    .p2align 4
3:  COUNT
    mov sp, x19
    ldp x19, x30, [sp], 16
    ret

FUNCTION(codec_calling)
    mov x15, x30
    bl .Lcalled
    ret x15
.Lcalled:
    COUNT
    ret

FUNCTION(codec_jumping)
    nop
    b .Lneighbour
.Lneighbour:
    COUNT
    ret

FUNCTION(codec_before)
    ret
.Lbetween:
    COUNT
    ret

FUNCTION(codec_back)
    b .Lbetween

#endif
    .section .note.GNU-stack, "", %progbits
