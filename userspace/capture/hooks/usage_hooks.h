/* The programs behind `usage`, and its rows. Without that event, these do nothing. */
#pragma once

#include "summary/snapshot.h"

struct capture;
struct skeleton;

void usage_hooks_configure(struct skeleton *skeleton);
bool usage_hooks_attach(struct capture *capture, GError **error);

/*
 * Charges the active side all that tasks have used so far; before the first window, only notes it.
 * `machine` gets the machine's own figures as of then.
 */
bool usage_hooks_read(struct capture *capture, __u64 *machine, GError **error);

/* A side's rows, as an array of struct snapshot_usage; NULL with errno set. */
GArray *usage_hooks_rows(const struct capture *capture, uint32_t side);
void usage_hooks_delete(const struct capture *capture, const GArray *rows);
