/* Splits a window into what a server takes: a pprof for each profile, unit and container, or more.
 */
#pragma once

#include "query/view.h"

struct window_part {
    char *series; /* as Pyroscope spells it: aggprof{label=value,…} */
    struct span span;
    GBytes *pprof;
};

/* An empty view that keeps what the parts need. */
struct view *parts_view(void);

/* An array of them, from such a view of one window. Their order depends only on its content. */
GArray *parts_make(const struct view *view);
