/* A wait that has begun. It lives outside the two sides; its stack is in the side that it is on. */
#pragma once

#include "tables/row_key.h"

/* What a wait stands for, if it was kept in place of others. */
struct scale {
    __u32 count;  /* waits */
    __u32 weight; /* their nanoseconds together; 0 if it stands only for itself */
};

#define SCALE_EXACT ((struct scale){1, 0})

struct wait {
    /*
     * The time up to which rows have it, with the side that the rest belongs to in the lowest bit.
     * Whoever advances this by compare-and-swap charges the time in between. 0 until it is open.
     */
    __u64 charged;
    __u64 began;
    __u64 woken; /* off the CPU: when it became ready to run; else 0 */
    __u64 task;  /* a kernel address */
    __u64 stamp; /* changes once the task has moved on; see TASK_STAMP */
    union {
        __u64 address;   /* of the lock */
        __u64 run_delay; /* off the CPU; see profiles/wakes.h */
    };
    __u32 row, ready_row; /* where it is counted, if the wait cache knew that; else NO_ROW */
    __u64 key_origin;     /* mixes the hash and row that the wait cache took `key` from; or 0 */
    __u64 held;           /* the filter's results, but for the tests on its length */
    __u32 degraded;
    __u16 rejected; /* by the filter */
    __u16 stamp_kind;
    struct row_key key;
};
