/* Tells a thread that has nothing to do from one that is held up. In doubt, it is held up. */
#pragma once

#include "summary/dictionary.h"
#include "tables.h"

typedef struct idle idle_t;

struct idle *idle_new(const struct dictionary *dictionary);
void idle_free(struct idle *idle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(idle_t, idle_free)

/* For a wait off the CPU or on a futex, whose key has its stack and system call. */
enum answer idle_judge(struct idle *idle, const struct labels *labels, const struct key *key);
