/* Finds the caller of one user frame. This is the only code that reads user memory. */
#pragma once

#include "scratch.h"

enum unwind {
    UNWIND_CALLER,    /* the registers are now the caller's */
    UNWIND_OUTERMOST, /* there is no caller */
    UNWIND_UNSURE,    /* the walk cannot go on */
};

/* The top of another task's stack, for the one program that walks those. */
struct stack_copy {
    __u64 bytes;
    char memory[16 << PAGE_SHIFT];
};

struct stack_copies_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct stack_copy);
};
__weak struct stack_copies_map stack_copies SEC(".maps");

static __always_inline bool unwind_read(const struct scratch *scratch, __u64 address, void *out,
                                        const __u32 size)
{
    if (!scratch->copied_from)
        return settings.user_memory && !bpf_probe_read_user(out, size, (void *)address);
    const struct stack_copy *copy = map_at(stack_copies, 0);
    const __u64 offset = address - (scratch->copied_from & ~1ULL);
    return copy && offset < copy->bytes && offset + size <= copy->bytes &&
           !bpf_probe_read_kernel(out, size, copy->memory + at_most(offset, sizeof(copy->memory)));
}

/* Code without frame pointers keeps other things in the register; few of them look like this. */
#define LARGEST_FRAME (8 << 20)

static __always_inline enum unwind unwind_step(struct scratch *scratch, __u32 depth)
{
    struct registers *registers = &scratch->registers;
    struct {
        __u64 fp, ip;
    } saved;

    /* The ABI ends the chain with a zero, but at the leaf a zero is more likely to be data. */
    if (!registers->fp)
        return depth ? UNWIND_OUTERMOST : UNWIND_UNSURE;
    if (registers->fp % 8 || registers->fp - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    if (!unwind_read(scratch, registers->fp, &saved, sizeof(saved)))
        return UNWIND_UNSURE;
    registers->sp = registers->fp + sizeof(saved);
    registers->fp = saved.fp;
    registers->ip = saved.ip;
    return UNWIND_CALLER;
}
