/*
 * The `lock` profile: the two tracepoints on the slow paths of the kernel's locks. A spinning wait
 * belongs to its CPU, and can come inside another wait or an interrupt; the others to their task.
 */
#include "profiles/wait_cache.h"
#include "select/scope.h"

#define OWNER_FLAGS 7ULL
#define RWSEM_READER_OWNED 1
#define ZONES_PER_NODE 8
#define LONG_WAIT_NS 1000000

static struct kmem_cache *(*const kfunc_get_kmem_cache)(__u64 address) = (void *)
    KFUNC_PLACEHOLDER(KFUNC_GET_KMEM_CACHE);

/* A mutex also has the spin bit while it spins, but its task may go on to sleep. */
static __always_inline bool lock_spins(__u32 flags)
{
    return (flags & (LOCK_SPIN | LOCK_MUTEX)) == LOCK_SPIN;
}

static __always_inline enum stamp_kind lock_stamp_kind(bool spins)
{
    return spins ? STAMP_ENTRY | STAMP_SWITCHES : STAMP_ENTRY;
}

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

/* Says in the labels which lock an address is, if it is not one of the task's own. */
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

/* The main thread of the process that holds it, if the lock says. */
static __always_inline struct task_struct *lock_owner(__u64 address, __u32 flags)
{
    const __u32 type = flags & LOCK_TYPE_MASK;
    const bool rwsem = type == LOCK_READ || type == LOCK_WRITE;
    __u64 owner = 0;

    if (type & LOCK_MUTEX)
        bpf_core_read(&owner, sizeof(owner), &AT(mutex, address)->owner);
    else if (rwsem)
        bpf_core_read(&owner, sizeof(owner), &AT(rw_semaphore, address)->owner);
    struct task_struct *task = AT(task_struct, owner & ~OWNER_FLAGS);

    return task && !(rwsem && (owner & RWSEM_READER_OWNED)) ? BPF_CORE_READ(task, group_leader)
                                                            : NULL;
}

/* LOCK_MMAP or LOCK_SIGLOCK, if it is the task's own. */
static __always_inline __u32 lock_role(struct task_struct *task, __u64 address)
{
    if (address ==
        (__u64)BPF_CORE_READ(task, mm) + bpf_core_field_offset(struct mm_struct, mmap_lock))
        return LOCK_MMAP;
    return address == (__u64)BPF_CORE_READ(task, sighand) +
                          bpf_core_field_offset(struct sighand_struct, siglock)
               ? LOCK_SIGLOCK
               : 0;
}

static __always_inline void lock_describe(struct scratch *scratch, struct task_struct *task,
                                          __u64 address, __u32 flags, const __u64 *owner)
{
    struct labels *labels = &scratch->key.labels;
    const __u32 role = lock_role(task, address);

    task_describe(scratch, task, settings.wait_profiles[WAIT_LOCK]);
    labels->lock_flags = (flags & LOCK_TYPE_MASK) | role;
    labels->instance = wait_instance(address);
    __builtin_memcpy(__builtin_assume_aligned(labels->owner, 8), owner, COMM_BYTES);
    if (!role)
        lock_identify(scratch, address);

    scratch->wait.address = address;
    scratch->facts.values[TERM_ADDR] = address;
    scratch->facts.values[TERM_LOCK_TYPE] = lock_type_bit(flags);
    scratch->facts.values[TERM_LOCK] =
        labels->lock ? labels->lock : labels->lock_flags & ~LOCK_TYPE_MASK;
}

SEC("tp_btf/contention_begin")
int aggprof_contend(__u64 *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const __u32 profile = settings.wait_profiles[WAIT_LOCK];
    const __u64 address = arguments[0];
    const __u32 flags = arguments[1];

    if (!state.counting || !scope_includes(task))
        return 0;
    const __u64 waiter = lock_spins(flags) ? address : waiter_of(task, WAIT_LOCK);
    const int earlier = waiter_find(waiter);
    const struct wait *open = map_at(waits, earlier);
    /* A mutex begins again each time it goes from spinning to sleeping, or back. */
    if (open && (flags & LOCK_MUTEX) && open->address == address &&
        open->stamp == task_stamp(task, STAMP_ENTRY))
        return 0;
    if (open)
        wait_abandon(earlier);

    struct new_wait new = {.now = bpf_ktime_get_ns(), .waiter = waiter};
    struct task_struct *owner = lock_owner(address, flags);
    __u64 owner_name[COMM_BYTES / 8] = {0};

    if (owner)
        BPF_CORE_READ_STR_INTO(&owner_name, owner, comm);
    wait_cache_hash(&new, task,
                    wait_cache_term(BY_ADDRESS, address) + wait_cache_term(BY_LOCK_FLAGS, flags) +
                        wait_cache_name(BY_OWNER, owner_name));
    if (wait_cache_begin(&new, task, lock_stamp_kind(lock_spins(flags)), address))
        return 0;
    struct scratch *scratch = scratch_take(new.side, profile);
    if (!scratch)
        return 0;
    lock_describe(scratch, task, address, flags, owner_name);
    wait_cache_miss(arguments, scratch, task, &new, lock_stamp_kind(lock_spins(flags)));
    scratch_release(scratch);
    return 0;
}

/* The task usually holds the lock by now, so only a long wait is worth a walk here. */
static __always_inline void lock_walk_late(void *context, struct scratch *scratch,
                                           struct task_struct *task, __u64 now)
{
    struct wait *wait = &scratch->wait;

    if (!(wait->degraded >> DEGRADED_NO_WALK & 1) || now - wait->began < LONG_WAIT_NS ||
        !wait_stack_may_walk(now, GRACE_STEPS))
        return;
    scratch->side = wait->charged & 1;
    scratch->pid = task_visible_id(task->group_leader);
    scratch->key = (struct row_key){.labels = wait->key.labels};
    scratch->key.labels.flags &= ~ROW_TRUNCATED;
    wait_stack_walk(context, scratch, task, wait_stack_site(scratch, wait_stack_place(task)), now);
    wait->key = scratch->key;
    wait->degraded = scratch->degraded;
}

SEC("tp_btf/contention_end")
int aggprof_acquire(__u64 *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const __u64 address = arguments[0];
    int slot = waiter_find(address);
    const bool spun = slot >= 0;

    if (!spun)
        slot = waiter_find(waiter_of(task, WAIT_LOCK));
    struct wait *open = map_at(waits, slot);
    if (!open || open->address != address)
        return 0; /* it began out of scope or before the capture, or that run was skipped */

    const __u64 now = bpf_ktime_get_ns();
    if (open->stamp != task_stamp(task, lock_stamp_kind(spun)))
        return wait_abandon(slot);
    if (now - open->began < LONG_WAIT_NS && wait_cache_end(open, slot, now))
        return 0;
    struct scratch *scratch = scratch_try();
    if (!scratch)
        return wait_abandon(slot);
    if (wait_take(scratch, slot)) {
        lock_walk_late(arguments, scratch, task, now);
        wait_end(scratch, slot, now);
    }
    scratch_release(scratch);
    return 0;
}
