#include "summary/lock_types.h"

const struct lock_name lock_types[LOCK_TYPES] = {
    {"semaphore", 0},
    {"spinlock", LOCK_SPIN},
    {"rwlock:R", LOCK_SPIN | LOCK_READ},
    {"rwlock:W", LOCK_SPIN | LOCK_WRITE},
    {"rwsem:R", LOCK_READ},
    {"rwsem:W", LOCK_WRITE},
    {"rt-mutex", LOCK_RT},
    {"rwlock-rt:R", LOCK_RT | LOCK_READ},
    {"rwlock-rt:W", LOCK_RT | LOCK_WRITE},
    {"pcpu-sem:R", LOCK_PERCPU | LOCK_READ},
    {"pcpu-sem:W", LOCK_PERCPU | LOCK_WRITE},
    {"mutex", LOCK_MUTEX},
    {"mutex", LOCK_MUTEX | LOCK_SPIN},
};

const struct lock_name lock_roles[LOCK_ROLES] = {{"mmap_lock", LOCK_MMAP},
                                                 {"siglock", LOCK_SIGLOCK},
                                                 {"rq_lock", LOCK_RUN_QUEUE},
                                                 {"zone_lock", LOCK_ZONE}};

const char *lock_type_name(uint32_t flags)
{
    for (size_t i = 0; i < LOCK_TYPES; i++)
        if (lock_types[i].flags == (flags & LOCK_TYPE_MASK))
            return lock_types[i].name;
    return "unknown";
}

const char *lock_role_name(uint32_t flags)
{
    for (size_t i = 0; i < LOCK_ROLES; i++)
        if (flags & lock_roles[i].flags)
            return lock_roles[i].name;
    return NULL;
}
