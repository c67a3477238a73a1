/* Where the windows of an unattended capture go: into the store, and then into the metrics. */
#pragma once

#include "collector/loop.h"

typedef struct keeper keeper_t;

/* A resident one compacts in a child. Any other waits for keeper_tidy. */
struct keeper *keeper_open(const struct arguments *arguments, bool resident, GError **error);
void keeper_close(struct keeper *keeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(keeper_t, keeper_close)

/* The capabilities that it will need. */
uint64_t keeper_privileges(const struct keeper *keeper);

struct sink keeper_sink(struct keeper *keeper);

/* Compacts the hours that have ended. What goes wrong is only said, as no window depends on it. */
void keeper_tidy(struct keeper *keeper);
