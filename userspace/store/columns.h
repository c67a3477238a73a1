/* Dictionaries, rows and gauges as the columns of summary2.proto, and back. */
#pragma once

#include "summary/summary.h"
#include "summary2.pb-c.h"

/* How long each table and the strings are. */
struct extent {
    uint32_t lengths[STRINGS + 1];
};

struct extent columns_extent(const struct dictionary *dictionary);

/* From each name's string to an array of the windows' profiles of that name: a section of rows. */
GTree *columns_profiles_by_name(const GPtrArray *windows);

/* The messages are in `pool`. This one has the items from one extent up to another. */
Stored2__Dictionary *columns_from_dictionary(GPtrArray *pool, const struct dictionary *dictionary,
                                             struct extent from, struct extent to);
/* `profiles` is of struct profile. */
Stored2__Rows *columns_from_rows(GPtrArray *pool, const GPtrArray *profiles);
Stored2__Gauges *columns_from_gauges(GPtrArray *pool, const GPtrArray *windows, bool of_tasks);

/* What a decoder has left to spend, and has noticed. */
struct decoding {
    int64_t items_left; /* negative once the segment has proved too large */
    bool understood;
};

bool columns_spend(struct decoding *decoding, uint64_t items);

/* These trust nothing in the message, and return false if it is not valid. The first appends. */
bool columns_to_dictionary(struct decoding *decoding, struct dictionary *dictionary,
                           const Stored2__Dictionary *stored);
bool columns_to_rows(struct decoding *decoding, uint32_t keys, const GPtrArray *profiles,
                     Stored2__Rows *stored);
bool columns_to_gauges(struct decoding *decoding, const struct dictionary *dictionary,
                       const GPtrArray *windows, const Stored2__Gauges *stored);
