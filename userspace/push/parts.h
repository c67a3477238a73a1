/* Cuts a window into what a server takes: a pprof for each profile, unit and container, or several.
 */
#pragma once

#include "summary/summary.h"

struct part_of_window {
    char *series; /* as Pyroscope spells it: aggprof{label=value,…} */
    GBytes *pprof;
};

/* An array of them, whose order depends only on the window's content. */
GArray *parts_make(const struct summary *summary, const struct window *window);
