/*
 * Follows one perf event on one CPU from run to run. The kernel keeps no count of the samples that
 * a program does not get, but they show in the event's own timer or counter.
 */
#pragma once

#include "globals.h"

#define THROTTLED (~0ULL) /* the kernel's MAX_INTERRUPTS */

struct last_run {
    __u64 id;       /* of the event; another one starts afresh */
    __u64 expected; /* a timer's next expiry, or a counter's value at its last sample */
    bool throttled; /* the last run made the kernel pause the event */
};

PER_CPU_ARRAY(last_runs, struct last_run, PROFILES);

struct lost_samples {
    __u64 skipped; /* due since the last run, yet they never came here */
    __u64 missed;  /* ticks about to be passed over, because this one is so late */
    bool throttled;
};

static __always_inline struct perf_event *event_of(void *context)
{
    return BPF_CORE_READ(AT(bpf_perf_event_data_kern, context), event);
}

static __always_inline void lost_samples_note(struct last_run *last, struct perf_event *event,
                                              __u64 id, struct lost_samples *lost)
{
    lost->throttled = last->throttled;
    last->throttled = BPF_CORE_READ(event, hw.interrupts) == THROTTLED;
    last->id = id;
}

static __always_inline void lost_samples_of_timer(void *context, __u32 profile, __u64 id,
                                                  __u64 period, __u64 now,
                                                  struct lost_samples *lost)
{
    struct perf_event *event = event_of(context);
    const __u64 due = BPF_CORE_READ(event, hw.hrtimer._softexpires);
    struct last_run *last = map_at(last_runs, profile);

    if (!last)
        return;
    if (now > due)
        lost->missed = (now - due) / period;
    if (last->id == id && due > last->expected)
        lost->skipped = (due - last->expected) / period;
    last->expected = due + (lost->missed + 1) * period;
    lost_samples_note(last, event, id, lost);
}

/*
 * Returns what this sample stands for. When the kernel adapts the period to a frequency, it throws
 * partly counted periods away, so the counter's own advance is the truer weight.
 */
static __always_inline __u64 lost_samples_of_counter(void *context, __u32 profile, __u64 id,
                                                     __u64 period, struct lost_samples *lost)
{
    struct perf_event *event = event_of(context);
    struct last_run *last = map_at(last_runs, profile);
    __u64 count = 0;

    if (!last)
        return period;
    bpf_core_read(&count, sizeof(count), &event->count);
    const __u64 advance = count - (last->id == id ? last->expected : 0);
    last->expected = count;
    lost_samples_note(last, event, id, lost);
    if ((profile_settings(profile)->flags & PROFILE_ADAPTIVE) && !lost->throttled)
        return advance ? advance : period;
    /* A throttled hardware counter stops, so all that is known is that something was lost. */
    lost->skipped = advance >= 2 * period ? advance / period - 1 : lost->throttled;
    return period;
}
