/* Where the windows of an unattended capture go: into the store, and then into the metrics. */
#pragma once

#include "collector/loop.h"

typedef struct writer writer_t;

/* A resident one compacts in a child. Any other waits for writer_compact. */
struct writer *writer_open(const struct arguments *arguments, bool resident, GError **error);
void writer_close(struct writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writer_t, writer_close)

/* The capabilities that it will need. */
uint64_t writer_privileges(const struct writer *writer);

struct sink writer_sink(struct writer *writer);

/* Compacts the hours that have ended. What goes wrong is only said, as no window depends on it. */
void writer_compact(struct writer *writer);
