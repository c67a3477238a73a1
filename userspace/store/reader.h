/* The reader's side: finds summary files, and adds the windows of a range to a view. No locks. */
#pragma once

#include "profile/view.h"
#include "store/filename.h"

typedef struct reader reader_t;

/* Lists `paths`, which are files or directory trees. Fails if one of them cannot be looked at. */
struct reader *reader_open(char *const *paths, GError **error);
void reader_close(struct reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reader_t, reader_close)

enum belonging {
    BY_MIDPOINT, /* in [start, end) */
    BY_OVERLAP
};

/* Returns how many windows belonged to the range, whether or not the view then kept them. */
uint64_t reader_fill(struct reader *reader, struct view *view, struct span range,
                     enum belonging belonging);

/* The time that all the files cover, to the second. Returns false if there are none. */
bool reader_span(struct reader *reader, struct span *span);

/* What reader_fill could not read. */
struct skipped_file {
    char *path, *reason;
};
const GArray *reader_skipped(const struct reader *reader);
