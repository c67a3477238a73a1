/*
 * Follows one perf event on one CPU from run to run. The kernel keeps no count of the samples that
 * a program does not get, but they show in the event's own timer or counter.
 */
#pragma once

#include "globals.h"

#define THROTTLED (~0ULL) /* the kernel's MAX_INTERRUPTS */

struct pulse {
    __u64 id;       /* of the event; another one starts afresh */
    __u64 expected; /* a timer's next expiry, or a counter's value at its last sample */
    bool throttled; /* the last run made the kernel pause the event */
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, PROFILES);
    __type(key, __u32);
    __type(value, struct pulse);
} pulses SEC(".maps");

struct absent {
    __u64 skipped; /* due since the last run, yet they never came here */
    __u64 missed;  /* ticks about to be passed over, because this one is so late */
    bool throttled;
};

static __always_inline struct perf_event *event_of(void *context)
{
    return BPF_CORE_READ(AT(bpf_perf_event_data_kern, context), event);
}

static __always_inline void pulse_note(struct pulse *pulse, struct perf_event *event, __u64 id,
                                       struct absent *absent)
{
    absent->throttled = pulse->throttled;
    pulse->throttled = BPF_CORE_READ(event, hw.interrupts) == THROTTLED;
    pulse->id = id;
}

static __always_inline void pulse_of_timer(void *context, __u32 profile, __u64 id, __u64 period,
                                           struct absent *absent)
{
    struct perf_event *event = event_of(context);
    const __u64 due = BPF_CORE_READ(event, hw.hrtimer._softexpires);
    const __u64 now = bpf_ktime_get_ns();
    struct pulse *pulse = map_at(pulses, profile);

    if (!pulse)
        return;
    if (now > due)
        absent->missed = (now - due) / period;
    if (pulse->id == id && due > pulse->expected)
        absent->skipped = (due - pulse->expected) / period;
    pulse->expected = due + (absent->missed + 1) * period;
    pulse_note(pulse, event, id, absent);
}

/*
 * Returns what this sample stands for. When the kernel adapts the period to a frequency, it throws
 * partly counted periods away, so the counter's own advance is the truer weight.
 */
static __always_inline __u64 pulse_of_counter(void *context, __u32 profile, __u64 id, __u64 period,
                                              struct absent *absent)
{
    struct perf_event *event = event_of(context);
    struct pulse *pulse = map_at(pulses, profile);
    __u64 count = 0;

    if (!pulse)
        return period;
    bpf_core_read(&count, sizeof(count), &event->count);
    const __u64 advance = count - (pulse->id == id ? pulse->expected : 0);
    pulse->expected = count;
    pulse_note(pulse, event, id, absent);
    if ((profile_settings(profile)->flags & PROFILE_ADAPTIVE) && !absent->throttled)
        return advance ? advance : period;
    /* A throttled hardware counter stops, so all that is known is that something was lost. */
    absent->skipped = advance >= 2 * period ? advance / period - 1 : absent->throttled;
    return period;
}
