/* What the flags of a lock wait mean, in the words that rows show and filters take. */
#pragma once

#include "locks.h"

#include <stddef.h>
#include <stdint.h>

struct lock_name {
    const char *name;
    uint32_t flags;
};

/* The kernel's types, and the locks that one of our own flags identifies. */
#define LOCK_TYPES 13
#define LOCK_ROLES 4
extern const struct lock_name lock_types[LOCK_TYPES], lock_roles[LOCK_ROLES];

/* Whatever bits are set above the type's. */
const char *lock_type_name(uint32_t flags);

/* NULL unless the flags alone identify the lock. */
const char *lock_role_name(uint32_t flags);
