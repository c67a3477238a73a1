/* Which windows have been counted, so that none counts twice, whether alone or in a rollup. */
#pragma once

#include "summary/summary.h"

/* The sequence numbers of consecutive windows of a capture. */
struct run {
    uint64_t first, last;
};

static inline struct run window_run(const struct window *window)
{
    return (struct run){window->id.sequence, window->id.sequence + window->members.others};
}

struct window_set {
    struct table captures;
    GPtrArray *runs; /* for each capture, its sequence numbers */
};

void window_set_init(struct window_set *set);
void window_set_clear(struct window_set *set);

/* Whether it has the window, or any that a rollup holds. */
bool window_set_meets(struct window_set *set, const struct window *window);

/* Whether it has some of those that a coarse window holds, but not all. */
bool window_set_cuts(struct window_set *set, const struct window *window);

/* Adds it, and returns true, unless they meet. */
bool window_set_add(struct window_set *set, const struct window *window);
