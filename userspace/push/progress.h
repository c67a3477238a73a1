/*
 * Remembers how far each capture has been pushed to one server. A window always makes the same
 * parts in the same order, so a push that stops in the middle of one goes on with the next part.
 */
#pragma once

#include "summary/summary.h"

#define WHOLE_WINDOW UINT64_MAX

typedef struct ledger ledger_t;

/* Locks it, so that two pushes do not send the same. `target` tells servers and tenants apart. */
struct ledger *ledger_open(const char *directory, const char *target, GError **error);
void ledger_close(struct ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ledger_t, ledger_close)

/* Windows before this time need no look. */
int64_t ledger_horizon(const struct ledger *ledger);

/* How many of the window's parts are dealt with, or WHOLE_WINDOW. */
uint64_t ledger_parts(const struct ledger *ledger, const struct window *window);

/* A capture's windows must be noted in order. */
void ledger_note(struct ledger *ledger, const struct window *window, uint64_t parts);

/* Moves the horizon, and forgets the captures that ended before it. */
void ledger_settle(struct ledger *ledger, int64_t horizon);

bool ledger_save(const struct ledger *ledger, GError **error);
