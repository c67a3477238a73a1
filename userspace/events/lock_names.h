/* Turns the names of locks and lock types in a filter into what the programs compare. */
#pragma once

#include "hash.h"
#include "summary/lock_types.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The lock_type_bit of each type that a name means; "rwsem" means both of its modes. */
bool lock_type_members(const char *name, uint64_t *members, GError **error);

/* What TERM_LOCK is for a lock, by its name as rows show it. */
bool lock_fact(const char *name, struct hash_key key, uint64_t *fact, GError **error);

/* Fails, with the remedy, if the kernel has no symbols for its variables. */
bool locks_have_symbols(GError **error);
/* The same, if it cannot tell a program which slab cache an address is in. */
bool locks_have_slab_names(GError **error);
