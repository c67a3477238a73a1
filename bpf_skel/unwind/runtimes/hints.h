/*
 * What walks have found out about processes, their threads and their code, so that the next need
 * not search. No user space is involved, so it works under cron. Any entry can be lost to another.
 */
#pragma once

#include "unwind/runtimes/memory.h"

#define PROCESS_HINTS 4096

/* Each check mixes a key with the rest, so that an interrupted update matches nothing. */
struct process_hint {
    __u64 tgid; /* every wait looks at this, and at nothing else unless it matches */
    __u64 check, file, bias;
};

struct hint {
    __u64 check, value, more;
};

/* What a hint is of, and what it then holds. */
enum hint_kind {
    HINT_THREAD,   /* a thread pointer, or 0 for all threads: the runtime's state */
    HINT_SEARCH,   /* a window: that no runtime was found in it */
    HINT_ENTRY,    /* a place of waiting: the innermost frame of a runtime on the stack */
    HINT_FUNCTION, /* a function's key, in a window: the hash of its text */
    HINT_CALL,     /* a return address: its code, and its scope there */
    HINT_CODE,     /* a stretch of addresses: the code that holds it */
    HINT_LINE      /* a position in a script: its line */
};

ARRAY(process_hints, struct process_hint, PROCESS_HINTS);
ARRAY(hints, struct hint, 1);

static __always_inline struct process_hint *hint_of_process(__u32 tgid)
{
    return map_at(process_hints, tgid % PROCESS_HINTS);
}

/* 0 if there is none. Else it leaves the second value in `hint_more`. */
static __always_inline __u64 hint_get(struct scratch *scratch, enum hint_kind kind, __u64 subject)
{
    const __u64 key = keyed_mix(scratch->language.process + kind, subject);
    const struct hint *hint = map_at(hints, key & settings.hint_mask);

    if (!hint)
        return 0;
    const __u64 value = LOAD_ONCE(hint->value), more = LOAD_ONCE(hint->more);

    scratch->language.hint_more = more;
    return LOAD_ONCE(hint->check) == (key ^ value) + more ? value : 0;
}

static __always_inline void hint_put(struct scratch *scratch, enum hint_kind kind, __u64 subject,
                                     __u64 value, __u64 more)
{
    const __u64 key = keyed_mix(scratch->language.process + kind, subject);
    struct hint *hint = map_at(hints, key & settings.hint_mask);

    if (hint && !scratch->language.failed)
        *hint = (struct hint){(key ^ value) + more, value, more};
}
