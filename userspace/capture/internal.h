/* What the files of this directory share about a capture. */
#pragma once

#include "capture/capture.h"
#include "control.h"

#include "programs.skel.h"

struct capture {
    const struct request *request;
    struct programs *programs;
    struct state *state;
    struct settings settings;
    GArray *counters; /* of struct counter */

    unsigned long *bell_read;
    unsigned long *bell_written;
    struct known *known;
};

/* Maps part of a map's memory. Children do not inherit it. Returns NULL with errno set. */
void *capture_map(const struct bpf_map *map, size_t offset, size_t size, int protection);
void capture_unmap(void *memory, size_t size);
