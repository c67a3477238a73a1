/*
 * What a person would call a process. The programs find that among its arguments, by a table of
 * interpreters and their options that user space gives them, so no other argument leaves it.
 */
#pragma once

#include <linux/types.h>

#define PROGRAM_BYTES 80 /* a longer name loses its start */
#define WORD_BYTES 47

/* An option such as "-c" or "--eval"; or with `interpreter` 0, a file's name less its version. */
struct word_key {
    __u8 interpreter;
    char text[WORD_BYTES];
};

enum word_role {
    WORD_UNKNOWN, /* it may have a value, so what follows is not trusted */
    WORD_FLAG,
    WORD_VALUE, /* has one, in the rest of its word or else in the next */
    WORD_NEXT,  /* has one in the next word */
    WORD_REST,  /* the rest of its word is its value, even if that is empty */
    WORD_NAME,  /* its value, as for WORD_VALUE, is the program */
    WORD_STOP,  /* no script follows */
    WORD_ROLES
};

struct word_meaning {
    __u8 role;
    /* Of a file's name. */
    __u8 interpreter;
    __u8 whole_words; /* its options with one dash are words, and flags unless they are listed */
};
