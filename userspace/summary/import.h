/*
 * Copies items, with all that they refer to, from one dictionary to another. Each is looked at
 * once, however often it is asked for. Columns can be dropped on the way, which merges the items
 * that differed only there.
 */
#pragma once

#include "summary/summary.h"

/* For each table, a bit per column to set to zero. */
struct projection {
    uint32_t dropped[TABLES];
};

struct import {
    const struct dictionary *from;
    struct dictionary *to;
    struct projection projection;
    uint32_t *copies[STRINGS + 1];
};

/* A NULL projection keeps everything. `from` must not grow while the import lasts. */
void import_init(struct import *import, const struct dictionary *from, struct dictionary *to,
                 const struct projection *projection);
void import_clear(struct import *import);

/* The index in `to` of an item of `from`. */
uint32_t import_item(struct import *import, enum part part, uint32_t index);

/* Copies what a profile is: its name, event, filter, kind, unit and period. */
void import_definition(struct import *import, struct profile *into, const struct profile *from);

/* Adds a profile's filtered, degraded and lost events to another's, and its `heaviest`. */
void import_losses(struct import *import, struct profile *into, const struct profile *from);

/* Merges them with those that `into` has, as later ones. */
void import_gauges(struct import *import, GArray *into, const GArray *from);

/* A copy of a window. The first has its profiles, but without rows, losses or gauges. */
struct window *import_heading(struct import *import, const struct window *from);
struct window *import_window(struct import *import, const struct window *from);
