/*
 * Remembers where the clock jumped forward, or may have, in a file in the store. That time does not
 * count towards the age of older summaries, so a wrong clock cannot expire them.
 */
#pragma once

#include "summary/summary.h"

#define CLOCK_STEPS_FILE ".clock-steps"

/* An array of struct span: from where to where. */
GArray *clock_steps_load(int directory);

/* The file's content. */
GBytes *clock_steps_encode(const GArray *steps);

/* Returns whether it was large enough to matter, and new. */
bool clock_steps_add(GArray *steps, struct span step);

/* Whether one ends after `since`, and by `until`. */
bool clock_steps_cover(const GArray *steps, int64_t since, int64_t until);

int64_t clock_steps_age(const GArray *steps, int64_t then, int64_t now);
