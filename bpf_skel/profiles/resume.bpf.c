/* Counts the timed waits that a switch has kept, with the stack that their task still has. */
#include "profiles/replies.h"
#include "profiles/sleeps.h"

static __always_inline void resume_count(void *context, struct task_struct *task,
                                         const struct timed_wait *timed, enum wait_kind kind,
                                         __u64 now)
{
    struct new_wait new = {.now = now};

    wait_cache_hash(&new, task,
                    sleep_terms(task, kind, timed->sleep.state) + wait_sample_terms(timed));
    if (wait_sample_count_cached(&new, timed, kind, sleep_woken(timed), timed->sleep.ended))
        return;
    struct scratch *scratch = scratch_take(new.side, settings.wait_profiles[kind]);

    if (!scratch)
        return;
    sleep_describe(scratch, task, kind, timed->sleep.state);
    reply_note_own(scratch);
    wait_sample_count(context, scratch, task, &new, timed, kind, sleep_woken(timed),
                      timed->sleep.ended);
    scratch_release(scratch);
}

/* If the task has moved on, its next switch counts the wait. */
static __always_inline void resume_wait(void *context, struct task_struct *task,
                                        enum wait_kind kind)
{
    struct timed_wait *timed = sleep_is_profiled(kind) ? timed_wait_find(task, kind) : NULL;

    if (!timed || (timed->began & TIMED_WAITING) || timed->sleep.site != sleep_site(task))
        return;
    resume_count(context, task, timed, kind, bpf_ktime_get_ns());
    /* That includes the interrupt. */
    budget_pay(kind, timed->sleep.ended, timed->sleep.ended - timed->began < LONG_WAIT_NS);
    timed_wait_free(timed);
}

/* At the interrupt's end, so that its ring is free again during the walk. */
SEC("tp_btf/" ARCH_IRQ_WORK_TRACEPOINT)
int aggprof_resume(__u64 *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();

    resume_wait(arguments, task, WAIT_OFFCPU);
    resume_wait(arguments, task, WAIT_FUTEX);
    return 0;
}
