/*
 * A timer that fits a whole number of times into a second keeps step with every job that runs on
 * the clock, and so always samples the same moment of it. These periods fit into no round interval.
 */
#pragma once

#include <stdint.h>

/* In nanoseconds, and within 1% of the period that `frequency` stands for. */
uint64_t timer_period(uint64_t frequency);
