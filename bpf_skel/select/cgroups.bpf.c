#include "select/cgroups.h"

#define CACHED_CGROUPS 4096

/* A cgroup's ID in the upper half and its matches in the lower. Cgroups cannot be renamed. */
ARRAY(cgroup_cache, __u64, CACHED_CGROUPS);

__noinline __u32 cgroup_paths_equal_to(__u64 hash)
{
    __u32 matches = 0;

    for (__u32 i = 0; i < CGROUP_PATHS; i++) {
        const __u64 difference = settings.cgroup_paths[i] ^ hash;
        __u64 differs = difference | -difference;

        barrier_var(differs); /* no branch, or the verifier would try every set of matches */
        matches |= (__u32)(~differs >> 63) << i;
    }
    return matches;
}

struct descent {
    __u64 cgroup, hash;
    __u32 matches;
};

static long cgroup_descend(__u32 step, struct descent *descent)
{
    const __u32 level = state.cgroup_level + 1 + step;
    struct cgroup *cgroup = cgroup_ancestor(descent->cgroup, level);

    descent->hash = keyed_name(descent->hash, (__u64)BPF_CORE_READ(cgroup, kn, name));
    descent->matches |= cgroup_paths_equal_to(descent->hash);
    return 0;
}

__noinline __u32 cgroup_matches(__u64 cgroup)
{
    const __u32 id = BPF_CORE_READ(AT(cgroup, cgroup), kn, id);
    volatile __u64 *cached = map_at(cgroup_cache, id % CACHED_CGROUPS);

    if (!cached)
        return 0;
    const __u64 answer = *cached;
    if (answer >> 32 == id)
        return answer;

    const __u32 level = BPF_CORE_READ(AT(cgroup, cgroup), level);
    struct descent descent = {.cgroup = cgroup, .hash = CAPTURE_KEY.seed};
    if (level >= state.cgroup_level &&
        (__u64)cgroup_ancestor(cgroup, state.cgroup_level) == state.cgroup_root) {
        descent.matches = cgroup_paths_equal_to(descent.hash);
        bpf_loop(level - state.cgroup_level, cgroup_descend, &descent, 0);
    }
    *cached = (__u64)id << 32 | descent.matches;
    return descent.matches;
}
