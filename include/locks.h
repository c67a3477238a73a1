/* The flags word in a wait's key: the lock's type, and above that which lock it is. */
#pragma once

#include <linux/types.h>

/* The type is the kernel's own flags. Nothing above them may change what it is taken to be. */
#define LOCK_TYPE_MASK 0x7fU
#define LOCK_SPIN 1U
#define LOCK_READ 2U
#define LOCK_WRITE 4U
#define LOCK_RT 8U
#define LOCK_PERCPU 16U
#define LOCK_MUTEX 32U

#define LOCK_IN_SLAB (1U << 16) /* the key's `lock` is the ID of the slab cache's name */
#define LOCK_STATIC (1U << 27)  /* the key's `lock` is its address */
#define LOCK_ZONE (1U << 28)
#define LOCK_RUN_QUEUE (1U << 29)
#define LOCK_SIGLOCK (1U << 30)
#define LOCK_MMAP (1U << 31)

/* The value of TERM_LOCK_TYPE. */
static inline __u64 lock_type_bit(__u32 flags)
{
    const __u32 type = flags & LOCK_TYPE_MASK;

    return 1ULL << (type < 63 ? type : 63);
}

/* A slab cache's name is stored like a path, under an ID that no file can have. */
static inline __u64 slab_name_id(__u64 hash_of_name)
{
    return hash_of_name | 1ULL << 63;
}

enum wait_state {
    STATE_NONE,
    STATE_SLEEP,
    STATE_DISK,
    STATE_RUNQUEUE
};

/* One profile of each can run at a time. */
enum wait_kind {
    WAIT_LOCK,
    WAIT_OFFCPU,
    WAIT_FUTEX,
    WAIT_KINDS
};

/* Open waits are found in buckets of this many. Each CPU has one of its own, for spinning waits. */
#define WAIT_BUCKET 16
/* How many one run of the sweep looks at; it cannot be preempted. */
#define SWEEP_STEP 512
