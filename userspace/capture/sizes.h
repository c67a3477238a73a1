/* Works out how large the tables must be, from CPUs, rates and the window, within the cap. */
#pragma once

#include "control.h"
#include "events/request.h"

/*
 * Completes a layout that has its CPUs and profiles. `other_bytes` is what the maps that are not in
 * a layout take. Fails with a usage error.
 */
bool sizes_choose(const struct request *request, uint32_t online_cpus, uint64_t other_bytes,
                  struct layout *layout, GError **error);

/* Both sides together. */
uint64_t sizes_bytes(const struct layout *layout);

/* How many hints the walks of languages may keep: a power of two. */
uint32_t sizes_hints(const struct request *request, uint32_t online_cpus);

/* What the kernel takes for an entry of a hash table, besides its value. */
#define HASH_ENTRY_BYTES 80

struct bpf_map;
struct skeleton;

/* Sizes a hash table that has an entry for each process or thread. */
void sizes_set_for_tasks(const struct skeleton *skeleton, struct bpf_map *map, uint64_t usual);
