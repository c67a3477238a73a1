/*
 * One window's tables as the kernel wrote them, before anything in them has a name. It is plain
 * data: a capture fills it in and owns all that it points to, and symbolize/ makes a summary of it.
 */
#pragma once

#include "control.h"
#include "summary/sampled_file.h"
#include "summary/summary.h"

#include <glib.h>

struct snapshot_profile {
    const char *name, *event;
    const char *filter; /* NULL without one */
    uint64_t period;    /* what one sample stands for; 0 if that varies */
    const char *unit;
    enum kind kind;
    bool from_tracepoint; /* its stacks start in the code that delivers one */
    enum wait_kind waits;
    bool by_default;
    uint32_t cost; /* roughly, in nanoseconds, of an event that the programs do not time */
};

struct snapshot_usage {
    struct usage_key key;
    struct usage_row row;
};

struct snapshot {
    uint8_t boot[16];
    uint64_t capture;
    struct side side;
    bool command;      /* the scope is one command */
    const char *scope; /* else in words; empty for the whole machine */
    struct snapshot_profile profiles[PROFILES];
    struct layout layout;
    struct hash_key key;

    struct blob *slots;
    uint64_t *words[BLOB_TABLES]; /* as far as each table is used; on the active side, only paths */
    /* These are NULL on the active side. */
    GArray *rows;   /* of struct row: those with events, in the order that their stacks came */
    GArray *labels; /* of struct labels, which the rows refer to */
    struct counters *counters;
    GArray *bpf_functions; /* of struct bpf_function, by address */
    GArray *usage;         /* of struct snapshot_usage */
    uint32_t usage_lacks;  /* as in struct state */
};

/* A profile's counters, summed over the CPUs, with the skipped runs that the kernel counted. */
struct counters snapshot_counters(const struct snapshot *snapshot, uint32_t profile);

/* Roughly how long the programs ran for a profile that had so many events, filtered ones too. */
uint64_t snapshot_cost(const struct snapshot *snapshot, uint32_t profile, uint64_t events);

/* How many samples a profile missed while others used its counter, given how many it had. */
uint64_t snapshot_multiplexed(const struct snapshot *snapshot, uint32_t profile, uint64_t samples);

/* The words of a row's stack, as include/stack.h describes them; or NULL. */
const uint64_t *snapshot_stack(const struct snapshot *snapshot, const struct row *row,
                               uint32_t *length);

/* The words that a table has under an ID, or NULL. */
const uint64_t *snapshot_blob(const struct snapshot *snapshot, enum blob_table table, uint64_t id,
                              uint32_t *length);

/* The path of a file or cgroup, or NULL. The caller frees it. */
char *snapshot_path(const struct snapshot *snapshot, uint64_t id);

/*
 * Every file so far, as an array of struct sampled_file. Their paths are left for
 * snapshot_add_path, as most are not needed. Both are safe on the active side.
 */
GArray *snapshot_files(const struct snapshot *snapshot);
void snapshot_add_path(const struct snapshot *snapshot, struct sampled_file *sampled);

/* The path of every cgroup so far. It too is safe on the active side. */
GPtrArray *snapshot_cgroups(const struct snapshot *snapshot);

/* The BPF function at an address, or NULL. Its name is empty if it came during the window. */
const struct bpf_function *snapshot_bpf_function(const struct snapshot *snapshot, uint64_t address);
