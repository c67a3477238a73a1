/*
 * Remembers where the clock was seen to jump forward, in a file in the store. The time that it
 * jumped over never passed, so it does not count towards the age of older summaries.
 */
#pragma once

#include "summary/summary.h"

/* An array of struct span: from where to where. */
GArray *clock_steps_load(int directory);

/* Notes the step that a window saw, if it was a large one. */
void clock_steps_note(GArray *steps, int directory, const struct window *window);

int64_t clock_steps_age(const GArray *steps, int64_t then, int64_t now);
