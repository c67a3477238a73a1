#include "profiles/lock_labels.h"
#include "tables/paths.h"

#define ZONES_PER_NODE 8

static struct kmem_cache *(*const kfunc_get_kmem_cache)(__u64 address) = (void *)
    KFUNC_PLACEHOLDER(KFUNC_GET_KMEM_CACHE);

/* These two need no symbols: they take the lock to be one, and see if what lies around it fits. */
static __always_inline bool lock_is_run_queues(__u64 address)
{
    struct rq *queue = AT(rq, address - bpf_core_field_offset(struct rq, __lock));
    const __u32 cpu = BPF_CORE_READ(queue, cpu);

    /* First what needs no pointer followed: a wild one costs a page fault. */
    if (cpu >= settings.layout.cpus)
        return false;
    struct task_struct *idle = BPF_CORE_READ(queue, idle);
    return (__u64)idle >> 63 && (BPF_CORE_READ(idle, flags) & PF_IDLE) &&
           !BPF_CORE_READ(idle, pid) && BPF_CORE_READ(idle, group_leader) == idle &&
           BPF_CORE_READ(idle, thread_info.cpu) == cpu;
}

static __always_inline bool lock_is_zones(__u64 address)
{
    struct zone *zone = AT(zone, address - bpf_core_field_offset(struct zone, lock));
    const __u64 within_node = (__u64)zone - (__u64)BPF_CORE_READ(zone, zone_pgdat);
    const __u64 size = bpf_core_type_size(struct zone);

    return within_node < ZONES_PER_NODE * size && within_node % size == 0;
}

__noinline int lock_identify(struct scratch *scratch, __u64 address)
{
    if (!scratch)
        return 0;
    struct labels *labels = &scratch->key.labels;
    const bool spinlock = labels->lock_flags == LOCK_SPIN;
    struct kmem_cache *cache = slab_caches_have_names() ? kfunc_get_kmem_cache(address) : NULL;

    if (cache) {
        const __u64 name = (__u64)BPF_CORE_READ(cache, name);

        labels->lock_flags |= LOCK_IN_SLAB;
        labels->lock = slab_name_id(keyed_name(CAPTURE_KEY.seed, name));
        path_note_slab(scratch, labels->lock, name);
    } else if (spinlock && lock_is_run_queues(address)) {
        labels->lock_flags |= LOCK_RUN_QUEUE;
    } else if (spinlock && lock_is_zones(address)) {
        labels->lock_flags |= LOCK_ZONE;
    } else if (address >= ARCH_KERNEL_IMAGE) {
        labels->lock_flags |= LOCK_STATIC;
        labels->lock = address;
    }
    return 0;
}
