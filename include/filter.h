/* A compiled filter, and the facts about an event that it is tested against. */
#pragma once

#include <linux/types.h>

#define FILTER_ENTRIES 64

enum filter_op {
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_SHARES_BITS,
    OP_GROUP_BEGIN, /* one of the tests up to OP_GROUP_END must hold */
    OP_GROUP_END
};

enum term {
    TERM_IP,
    TERM_ADDR,
    TERM_TIME,
    TERM_CPU,
    TERM_PERIOD,
    TERM_ID,
    TERM_TASK,        /* pid in the upper half, tid in the lower */
    TERM_CREDENTIALS, /* gid in the upper half, uid in the lower */
    TERM_CGROUP,      /* a bit for each of settings.cgroup_paths that it is at or below */
    TERM_COMM,        /* its hash */
    TERM_CONTEXT,     /* one CONTEXT_BIT */
    TERM_PHYS_ADDR,
    TERM_DATA_PAGE_SIZE,
    TERM_CODE_PAGE_SIZE,
    TERM_WEIGHT,
    TERM_TRANSACTION,
    TERM_DATA_SOURCE,
    TERM_LOCK_TYPE, /* one bit, by its type bits */
    TERM_LOCK,      /* the hash of its name */
    TERMS
};

#define TERM_BIT(term) (1U << (term))
/* These come from the kernel's sample data, which it fills in before the program only from 6.3. */
#define SAMPLE_DATA_TERMS (TERM_BIT(TERM_DATA_SOURCE + 1) - TERM_BIT(TERM_PHYS_ADDR))

/* perf's context markers are multiples of -32, down to -4095. This gives each its own bit. */
#define CONTEXT_BIT(marker) (1ULL << (-(__u64)(marker) / 32 % 61))

/* Tests (fact & part) OP value. The value has been moved to where the part's bits are. */
struct filter_entry {
    __u32 op, term;
    __u64 part, value;
};
_Static_assert(sizeof(struct filter_entry) == 24, "filter_entry has padding");

struct filter {
    __u32 length;
    __u32 terms; /* a TERM_BIT for each term that it uses */
    struct filter_entry entries[FILTER_ENTRIES];
};
_Static_assert(sizeof(struct filter) == 8 + 24 * FILTER_ENTRIES, "filter has padding");

/*
 * A wait's length is not known when its other facts are. So a filter can be run in two passes: the
 * first assumes the best of the tests that it cannot make, and the second makes only those.
 */
struct facts {
    __u64 values[TERMS];
    __u64 held;    /* a bit per entry: in, the results of the tests on absent terms; out, of all */
    __u64 present; /* a TERM_BIT for each value that is filled in */
    __u8 in_group, group_holds, passes, padding[5]; /* the evaluator's own */
};
_Static_assert(sizeof(struct facts) == 8 * (TERMS + 3), "facts has padding");
