/* A process's arguments, on their way to the name of its program. */
#pragma once

#include "programs.h"

struct command_line {
    __u64 vector;     /* the address of the next argument's pointer */
    __u64 start, end; /* of the current one, with its zero */
    __u64 last_end;
    __u32 skipped;                /* words that are still to be passed over */
    __u32 name_at;                /* where a name starts in the current one */
    volatile __u32 slash, equals; /* in registers, the verifier would follow each value */
    __u8 interpreter, whole_words;
    __u8 name_follows;
    __u8 unsure;   /* the next word may be an option's value */
    __u8 has_file; /* of arguments, in which the program may have been named already */
    char head[WORD_BYTES + 1] __attribute__((aligned(8)));
    char tail[PROGRAM_BYTES + 8], spare[PROGRAM_BYTES + 8];
    char name[PROGRAM_BYTES] __attribute__((aligned(8)));
};
