/*
 * Memory ordering between CPUs. x86-64 keeps loads and stores in the order that these two need, so
 * there they only restrain the compiler. BPF has no fence for arm64, but an atomic operation that
 * returns a value is one.
 */
#pragma once

#include "kernel_types.h"

static __always_inline void barrier_between_cpus(void)
{
#ifdef __TARGET_ARCH_x86_64
    barrier();
#else
    __u64 word = 0;

    __sync_lock_test_and_set(&word, 0);
#endif
}

#define LOAD_ONCE(place) (*(const volatile typeof(place) *)&(place))

/* No later load or store comes before this load. */
#define LOAD_ACQUIRE(place)                            \
    ({                                                 \
        const typeof(place) value_ = LOAD_ONCE(place); \
        barrier_between_cpus();                        \
        value_;                                        \
    })

/* No earlier load or store comes after this store. */
#define STORE_RELEASE(place, value)                    \
    do {                                               \
        barrier_between_cpus();                        \
        *(volatile typeof(place) *)&(place) = (value); \
    } while (0)
