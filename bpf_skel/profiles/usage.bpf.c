/*
 * `usage`: charges each process what the kernel's own accounts of its threads have gained. They are
 * read before each cut, and as a thread exits. Its CPU time is not final by then, so it is read
 * again at the next cut, or as it is freed.
 */
#include "profiles/usage.h"
#include "profiles/accounts.h"
#include "select/scope.h"
#include "tables/paths.h"
#include "tables/rows.h"
#include "tables/sides.h"

struct thread_account {
    __u64 charged[THREAD_COUNTERS]; /* how much of each the rows have */
    __u64 throttled;                /* its cgroup's time, as of then */
    /* Its labels, once it has exited. */
    __u32 exited, pid;
    __u64 program;
    char process[COMM_BYTES];
};

/* Before 6.2, a map cannot be given what is in a function's argument, such as the scratch. */
const struct usage_row empty_usage_row = {};

/* By the task's address. */
HASH(thread_accounts, __u64, struct thread_account);
HASH(usage_rows, struct usage_key, struct usage_row);

/* The row for the scratch's labels. If there is no room for it, that is counted. */
static __always_inline struct usage_row *usage_row(struct scratch *scratch)
{
    const struct labels *labels = &scratch->key.labels;
    struct usage_key key = {labels->cgroup, labels->program, labels->pid, scratch->side, {}};

    __builtin_memcpy(key.process, labels->process, COMM_BYTES);
    struct usage_row *row = bpf_map_lookup_elem(&usage_rows, &key);

    if (row)
        return row;
    path_note_task(scratch);
    bpf_map_update_elem(&usage_rows, &key, &empty_usage_row, BPF_NOEXIST);
    row = bpf_map_lookup_elem(&usage_rows, &key);
    if (!row)
        counters_add_lost(scratch->side, settings.usage_profile, LOST_NO_ROOM, 1);
    return row;
}

static __always_inline struct process_info *usage_process(struct scratch *scratch, __u64 task)
{
    return process_info_of(scratch->tgid, (__u64)BPF_CORE_READ(AT(task_struct, task), signal));
}

/* A thread that is older than the last pass, and was not met by it, has just come into scope. */
__noinline bool usage_add_thread(struct scratch *scratch, __u64 address)
{
    struct task_struct *task = AT(task_struct, address);

    if (!scratch)
        return false;
    struct thread_account *account = &(struct thread_account){};
    const struct process_info *info = usage_process(scratch, address);
    const bool is_new = state.counting && BPF_CORE_READ(task, start_time) >= state.usage_before;

#pragma unroll
    for (int i = 0; i < THREAD_COUNTERS; i++)
        account->charged[i] = is_new ? 0 : account_of_thread(task, i);
    account->throttled = is_new && info ? info->throttled : account_throttled(task);
    if (!bpf_map_update_elem(&thread_accounts, &address, account, BPF_NOEXIST) ||
        bpf_map_lookup_elem(&thread_accounts, &address))
        return true;
    counters_add_lost(scratch->side, settings.usage_profile, LOST_NO_ROOM, 1);
    return false;
}

/* A pass and an exit may both be at it. Whoever advances the account charges the difference. */
static __always_inline __u64 usage_advance(__u64 *charged, __u64 now)
{
    const __u64 before = LOAD_ONCE(*charged);

    return now > before && __sync_val_compare_and_swap(charged, before, now) == before
               ? now - before
               : 0;
}

__noinline int usage_charge_thread(struct scratch *scratch, __u64 address)
{
    struct task_struct *task = AT(task_struct, address);
    struct thread_account *account = bpf_map_lookup_elem(&thread_accounts, &address);

    if (!account && scratch && usage_add_thread(scratch, address))
        account = bpf_map_lookup_elem(&thread_accounts, &address);
    if (!account || !scratch)
        return 0;
    const __u64 group_throttled = account_throttled(task);
    const __u64 throttled =
        group_throttled > account->throttled ? group_throttled - account->throttled : 0;

    account->throttled = group_throttled;
    /* Nothing else about a thread changes unless it runs. */
    if (!state.counting || account_of_thread(task, USAGE_CPU) == account->charged[USAGE_CPU])
        return 0;
    struct usage_row *row = usage_row(scratch);

    if (!row)
        return 0;
#pragma unroll
    for (int i = 0; i < THREAD_COUNTERS; i++) {
        const __u64 gain = usage_advance(&account->charged[i], account_of_thread(task, i));

        __sync_fetch_and_add(&row->figures[i], gain);
        /* The kernel times this only for the cgroup. A thread spends it waiting to run. */
        if (i == USAGE_RUNQUEUE)
            __sync_fetch_and_add(&row->figures[USAGE_THROTTLED],
                                 gain < throttled ? gain : throttled);
    }
    return 0;
}

static __always_inline void usage_raise_bytes(__u64 *figure, __u64 before, __u64 now)
{
    row_raise(figure, (now > before ? now : before) << settings.page_shift);
}

__noinline int usage_read_process(struct scratch *scratch, __u64 address, __u64 mm, __u64 ended)
{
    struct task_struct *task = AT(task_struct, address);

    if (!scratch)
        return 0;
    struct process_info *info = usage_process(scratch, address);
    struct memory_reading *before = &scratch->memory_before, *now = &scratch->memory_now;
    const bool has_before = info && (info->began || info->read_at);

    *before = info ? info->memory : (struct memory_reading){};
    *now = *before;
    account_memory(now, task, AT(mm_struct, mm));
    struct usage_row *row = state.counting ? usage_row(scratch) : NULL;

    if (row) {
        usage_raise_bytes(&row->figures[USAGE_RSS], before->rss,
                          has_before && now->high_water > before->high_water ? now->high_water
                                                                             : now->rss);
        usage_raise_bytes(&row->figures[USAGE_SWAP], before->swap, now->swap);
        row_raise(&row->figures[USAGE_THREADS], BPF_CORE_READ(task, signal, nr_threads));
        row_raise(&row->inverse_began, info ? ~info->began : ~0ULL);
        row_raise(&row->ended, ended);
        /* Brief processes that share a row have left nothing behind. */
        if (has_before && (scratch->key.labels.pid || !scratch->pid))
            __sync_fetch_and_add(&row->figures[USAGE_RSS_GROWTH], (now->rss - before->rss)
                                                                      << settings.page_shift);
    }
    if (info && (row || !state.counting)) {
        info->memory = *now;
        info->read_at = state.usage_pass;
        info->throttled = account_throttled(task);
        __builtin_memcpy(info->comm, scratch->key.labels.process, COMM_BYTES);
    }
    return 0;
}

__noinline int usage_begin(struct process_info *info, __u64 address)
{
    struct task_struct *task = AT(task_struct, address);

    if (!info || !usage_is_on())
        return 0;
    info->began = bpf_ktime_get_ns();
    info->memory =
        (struct memory_reading){.earlier_high_water = BPF_CORE_READ(task, signal, maxrss)};
    if (!info->throttled)
        info->throttled = account_throttled(task);
    return 0;
}

/* Several threads may come here for one process, and only the first is to go on. */
static __always_inline bool usage_is_first(__u32 *flag)
{
    return !__sync_val_compare_and_swap(flag, 0, 1);
}

/* A process that is killed is read now, as on older kernels its exit comes after its memory goes.
 */
SEC("tp_btf/signal_deliver")
int aggprof_kill(__u64 *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct scratch *scratch = (int)arguments[0] == SIGNAL_KILL &&
                                      (task->signal->flags & SIGNAL_GROUP_EXIT) && state.counting &&
                                      scope_includes(task)
                                  ? scratch_try()
                                  : NULL;

    if (!scratch)
        return 0;
    struct process_info *info = process_info_of(task->tgid, (__u64)task->signal);

    scratch->side = side_active();
    if (info && usage_selects(scratch, task) && usage_is_first(&info->has_last_reading)) {
        usage_keep_pid(scratch, info);
        usage_read_process(scratch, task_address(scratch, task), (__u64)BPF_CORE_READ(task, mm),
                           bpf_ktime_get_ns());
    }
    scratch_release(scratch);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int aggprof_exit(__u64 *arguments)
{
    struct task_struct *task = AT(task_struct, arguments[0]);
    struct scratch *scratch = state.counting && scope_includes(task)
                                  ? scratch_take(side_active(), settings.usage_profile)
                                  : NULL;

    if (!scratch)
        return 0;
    if (usage_selects(scratch, task)) {
        const __u64 address = task_address(scratch, task);
        struct process_info *info = usage_process(scratch, address);
        const struct labels *labels = &scratch->key.labels;

        usage_keep_pid(scratch, info);
        usage_charge_thread(scratch, address);
        struct thread_account *account = bpf_map_lookup_elem(&thread_accounts, &address);
        struct usage_row *row = usage_row(scratch);

        if (account) {
            account->program = labels->program;
            account->pid = labels->pid;
            __builtin_memcpy(account->process, labels->process, COMM_BYTES);
            STORE_RELEASE(account->exited, true); /* pairs with usage_charge_exited */
        }
        if (row)
            row_raise(&row->figures[USAGE_THREADS], task->signal->nr_threads);
        if (!task->signal->live.counter && !(task->flags & PF_KTHREAD) &&
            (!info || usage_is_first(&info->has_exited))) {
            if (!info || usage_is_first(&info->has_last_reading))
                usage_read_process(scratch, address, (__u64)BPF_CORE_READ(task, mm),
                                   bpf_ktime_get_ns());
            if (row && account_was_oom_killed(task))
                __sync_fetch_and_add(&row->figures[USAGE_OOM_KILLS], 1);
        }
    }
    scratch_release(scratch);
    return 0;
}

/* The task is there for as long as its account is, but its PID and its leader may be gone. */
static __always_inline void usage_charge_exited(struct scratch *scratch, __u64 address,
                                                const struct thread_account *account)
{
    struct task_struct *task = AT(task_struct, address);
    struct labels *labels = &scratch->key.labels;

    if (!LOAD_ACQUIRE(account->exited))
        return;
    scratch->side = side_active();
    scratch->tgid = BPF_CORE_READ(task, tgid);
    scratch->cgroup = cgroup_of(task);
    labels->cgroup = cgroup_path_id(BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id));
    labels->program = account->program;
    labels->pid = account->pid;
    __builtin_memcpy(labels->process, account->process, COMM_BYTES);
    usage_charge_thread(scratch, address);
}

__noinline int usage_forget_thread(__u64 task)
{
    const struct thread_account *account = bpf_map_lookup_elem(&thread_accounts, &task);
    struct scratch *scratch = account ? scratch_try() : NULL;

    if (scratch && account) {
        usage_charge_exited(scratch, task, account);
        scratch_release(scratch);
    }
    if (account)
        bpf_map_delete_elem(&thread_accounts, &task);
    return 0;
}

static long usage_visit_account(void *map, const __u64 *task, const struct thread_account *account,
                                struct scratch **context)
{
    usage_charge_exited(*context, *task, account);
    return 0;
}

static __always_inline void usage_visit_task(struct scratch *scratch, struct task_struct *task)
{
    const __u64 address = task_address(scratch, task);

    if (!scope_will_include(task) || !usage_selects(scratch, task)) {
        if (!settings.scope_tree || scope_is_marked(task->tgid))
            bpf_map_delete_elem(&thread_accounts, &address);
        return;
    }
    const struct process_info *info = usage_process(scratch, address);

    scratch->key.labels.pid = scratch->pid;
    usage_charge_thread(scratch, address);
    /* Any of its threads will do, as the first may have exited. */
    if (!(task->flags & PF_KTHREAD) &&
        (info ? info->read_at != state.usage_pass && !info->has_last_reading
              : task->pid == task->tgid))
        usage_read_process(scratch, address, (__u64)BPF_CORE_READ(task, mm), USAGE_GOES_ON);
}

/* The pass before a cut. The one before the first window only opens the accounts. */
SEC("iter/task")
int aggprof_usage(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    struct scratch *scratch = !task || !(task->flags & PF_EXITING)
                                  ? scratch_take(side_active(), settings.usage_profile)
                                  : NULL;
    struct scratch *loop_context = scratch;

    if (!scratch)
        return 0;
    if (task) {
        usage_visit_task(scratch, task);
    } else {
        bpf_for_each_map_elem(&thread_accounts, usage_visit_account, &loop_context, 0);
        state.usage_lacks = accounts_lacking();
    }
    scratch_release(scratch);
    return 0;
}
