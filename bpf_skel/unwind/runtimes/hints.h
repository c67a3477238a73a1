/*
 * What walks have found out about processes and threads, so that the next need not search. No user
 * space is involved, so it works under cron. Any entry can be lost to another.
 */
#pragma once

#include "unwind/runtimes/memory.h"

#define PROCESS_HINTS 4096
#define THREAD_HINTS 4096

/* Each check mixes a key with the rest, so that an interrupted update matches nothing. */
struct process_hint {
    __u64 tgid; /* every wait looks at this, and at nothing else unless it matches */
    __u64 check, file, bias;
};

struct thread_hint {
    __u64 check, value;
};

ARRAY(process_hints, struct process_hint, PROCESS_HINTS);
ARRAY(thread_hints, struct thread_hint, THREAD_HINTS);

static __always_inline struct process_hint *hint_of_process(__u32 tgid)
{
    return map_at(process_hints, tgid % PROCESS_HINTS);
}

/* `thread` is its thread pointer, or 0 for what holds of all the process's threads. 0 if none. */
static __always_inline __u64 hint_get(struct scratch *scratch, __u64 thread)
{
    const __u64 key = keyed_mix(scratch->language.process, thread);
    const struct thread_hint *hint = map_at(thread_hints, key % THREAD_HINTS);
    const __u64 value = hint ? LOAD_ONCE(hint->value) : 0;

    return hint && LOAD_ONCE(hint->check) == (key ^ value) ? value : 0;
}

static __always_inline void hint_put(struct scratch *scratch, __u64 thread, __u64 value)
{
    const __u64 key = keyed_mix(scratch->language.process, thread);
    struct thread_hint *hint = map_at(thread_hints, key % THREAD_HINTS);

    if (hint && !scratch->language.failed)
        *hint = (struct thread_hint){key ^ value, value};
}
