/*
 * A wait that is open at the end of ten windows in a row is still one wait. So of the windows that
 * are summed, only a capture's latest counts; and not even that, if the capture was restarted.
 */
#pragma once

#include "query/captures.h"

/* In place of a step of time: all of them together. */
#define ALL_TIMES UINT32_MAX

struct open_wait {
    uint32_t row;
    uint64_t count;
};

struct open_waits {
    struct table streams; /* (capture, time) */
    GArray *latest;       /* one for each */
};

void open_waits_init(struct open_waits *waits);
void open_waits_clear(struct open_waits *waits);

/* The array of struct open_wait to add the window's to; NULL if a later window has been seen. */
GArray *open_waits_of(struct open_waits *waits, uint32_t capture, uint32_t time,
                      const struct window *window);

/* Calls `count` for each that counts. */
void open_waits_each(const struct open_waits *waits, const struct captures *captures,
                     void (*count)(void *context, uint32_t time, struct open_wait wait),
                     void *context);
