/* The names of lock types and of locks, for rows and for filters alike. */
#pragma once

#include "locks.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whatever bits are set above the type's. */
const char *lock_type_name(uint32_t flags);

/* The name of a lock that the flags alone identify, or NULL. */
const char *lock_role_name(uint32_t flags);

/* The lock_type_bit of each type that a name means; "rwsem" means both of its modes. */
bool lock_type_members(const char *name, uint64_t *members, GError **error);

/* What TERM_LOCK is for a lock, by its name as rows show it. */
bool lock_fact(const char *name, uint64_t *fact, GError **error);

/* Fails, with the remedy, if the kernel has no symbols for its variables. */
bool locks_have_symbols(GError **error);
/* The same, if it cannot tell a program which slab cache an address is in. */
bool locks_have_slab_names(GError **error);
