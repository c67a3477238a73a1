/* What a capture is made of, for the files of this folder. To all others it is opaque. */
#pragma once

#include "capture/bpf_fds.h"
#include "capture/description.h"
#include "capture/record_table.h"
#include "control.h"
#include "programs.skel.h"

/* Words for unwind tables that are known to be free, which saves looking for each new table. */
struct free_words {
    uint64_t first, end;
    uint32_t tables; /* how many more there may be */
};

struct capture {
    struct free_words free_words;
    struct description about;
    bool command; /* its scope is one command */
    struct bpf_fds *fds;

    /* All of these are the kernel's memory, mapped. */
    struct state *state;
    unsigned long *wakeups_read, *wakeups_written;
    struct record_table files, processes, runtimes;
};

/* Descriptors, by names that the compiler checks against the skeleton; -1 if it is not loaded. */
#define HANDLE_FD(capture, kind, member, name) \
    ((void)offsetof(struct programs, member), bpf_fds_get((capture)->fds, kind "_" #name))
#define MAP(capture, name) HANDLE_FD(capture, "map", maps.name, name)
#define PROGRAM(capture, name) HANDLE_FD(capture, "program", progs.aggprof_##name, name)
