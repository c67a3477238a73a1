/* Where the windows of a continuous capture go: into the store, and then into the metrics file. */
#pragma once

#include "collector/loop.h"
#include "store/store.h"

struct writer_options {
    struct store_options store;
    const char *metrics; /* or NULL */
};

typedef struct writer writer_t;

/* A resident one compacts in the background. Any other waits for writer_compact. */
struct writer *writer_open(const struct writer_options *options, bool resident, GError **error);
void writer_close(struct writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writer_t, writer_close)

/* The capabilities that it will need. */
uint64_t writer_privileges(const struct writer *writer);

/* Call once the capture runs: records the store's limits, as the first window would too. */
void writer_begin(struct writer *writer);

struct sink writer_sink(struct writer *writer);

/* Compacts the hours that have ended. What goes wrong is only said, as no window depends on it. */
void writer_compact(struct writer *writer);
