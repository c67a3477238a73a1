/* Joins and splits summaries without losing anything. */
#pragma once

#include "summary/window_set.h"

/*
 * The windows stay apart, and share one dictionary. Unless `seen` is NULL, those that are in it are
 * left out, and the others added to it.
 */
void summary_merge(struct summary *into, const struct summary *from, struct window_set *seen);

/* Whether `part` is the rest of a window that is not yet whole, or more of it. */
bool window_continues(const struct window *whole, const struct window *part);

/* Adds a later part's rows to the window that it continues. They share a dictionary. */
void window_join_part(struct window *whole, const struct window *part);

/* Hands over its windows in summaries of about `most_items` each, in parts where it must. */
void summary_split(const struct summary *summary, uint64_t most_items,
                   void (*take)(void *context, const struct summary *piece, bool last),
                   void *context);
