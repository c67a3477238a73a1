/* What the files of this directory share about a capture. */
#pragma once

#include "capture/bpf_fds.h"
#include "capture/capture.h"
#include "capture/description.h"
#include "control.h"
#include "programs.skel.h"

struct capture {
    struct description about;
    bool command;
    struct bpf_fds *fds;
    struct state *state;
    unsigned long *bell_read;
    unsigned long *bell_written;
    struct known *known;
};

/* A capture that is being made: its programs are open, and not yet loaded. */
struct draft {
    const struct request *request;
    struct programs *programs;
    struct settings settings;
};

/* Descriptors, by names that the compiler checks against the skeleton. -1 for a program not loaded.
 */
#define HELD(capture, kind, member, name) \
    ((void)offsetof(struct programs, member), bpf_fds_get((capture)->fds, kind "_" #name))
#define MAP(capture, name) HELD(capture, "map", maps.name, name)
#define PROGRAM(capture, name) HELD(capture, "program", progs.aggprof_##name, name)

/* Loads the programs and maps into the holding. `room` is what that leaves for unwind tables. */
bool capture_load_programs(struct capture *capture, const struct request *request, uint64_t *room,
                           GError **error);

/* Maps part of a map's memory. Children do not inherit it. Returns NULL with errno set. */
void *capture_map(int map, size_t offset, size_t size, int protection);
void capture_unmap(void *memory, size_t size);
