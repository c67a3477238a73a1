/* Sets the programs and maps up for a request, and loads them. */
#pragma once

#include "capture/skeleton.h"

struct capture;

/* A skeleton that is ready to be loaded: its programs are chosen, and its maps sized. */
struct skeleton *load_configure(const struct request *request, GError **error);

/* Loads them, and gives the capture their descriptors. `room` is what is left for unwind tables. */
bool load_programs(struct capture *capture, const struct request *request, uint64_t *room,
                   GError **error);
