/*
 * One side's tables, as the kernel wrote them: what capture hands on to be named. They are mapped
 * only while a snapshot is open, so between cuts they add nothing to the resident set.
 */
#pragma once

#include "control.h"
#include "events/event.h"

/* A file that a sample was in, and where to look for it. */
struct sampled_file {
    uint64_t id;
    struct file_clues file;
    struct jit_clues jit; /* in place of those, if the ID is of generated code */
    uint32_t pid;
    char *path; /* in that process's mount namespace */
};

/* Asks the kernel whether a file that we have mapped is the one that it saw. */
struct file_matcher {
    int fd;
    bool (*matches)(int fd, const void *mapped, const struct sampled_file *sampled);
};

typedef struct snapshot {
    uint8_t boot[16];
    uint64_t capture;
    struct side side;
    bool command;      /* the scope is one command */
    const char *scope; /* else in words; empty for the whole machine */
    const GPtrArray *events;
    struct layout layout;

    struct row *rows; /* layout.rows + layout.reserved of them; a free one has no hash */
    struct blob *slots;
    uint64_t *words;
    struct tally *tallies;
    GArray *generated; /* see generated.h; only the retired side has it */
} snapshot_t;

void snapshot_close(struct snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(snapshot_t, snapshot_close)

/* A profile's tallies, summed over the CPUs, with the skipped runs that the kernel counted. */
struct tally snapshot_tally(const struct snapshot *snapshot, uint32_t profile);

/* How many samples a profile would have had while others used its counter, given how many it had.
 */
uint64_t snapshot_multiplexed(const struct snapshot *snapshot, uint32_t profile, uint64_t samples);

/* A stack's words, or NULL. */
const uint64_t *snapshot_stack(const struct snapshot *snapshot, uint64_t id, uint32_t *length);

/* The path of a file or cgroup, or NULL. The caller frees it. */
char *snapshot_path(const struct snapshot *snapshot, uint64_t id);

/* Every file so far, as an array of struct sampled_file. It is safe on the active side. */
GArray *snapshot_files(const struct snapshot *snapshot);
