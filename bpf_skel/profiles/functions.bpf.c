#include "profiles/functions.h"

/* The innermost go by their text, as freed code's address comes again. The rest go by address. */
#define DESCRIBED_FUNCTIONS 2
#define PLACE_STEPS 64

static long functions_walk_step(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;

#pragma nounroll
    for (int i = 0; i < STEPS_PER_CALLBACK && scratch->language.phase == PHASE_WALKING; i++)
        functions_take(scratch, language_step(scratch, true));
    return scratch->language.phase != PHASE_WALKING;
}

__noinline int functions_walk(struct scratch *scratch)
{
    struct scratch *context = scratch;

    if (scratch)
        bpf_loop(LANGUAGE_STEPS, functions_walk_step, &context, 0);
    return 0;
}

/* Returns whether there may be more. */
static __always_inline bool functions_hash_step(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const bool describe = walk->functions < DESCRIBED_FUNCTIONS;
    const enum step step = language_step(scratch, describe);

    if (step == STEP_FUNCTION) {
        walk->place = keyed_mix(walk->place, describe && !walk->key ? walk->hash : walk->function);
        walk->functions++;
    }
    return step != STEP_END && step != STEP_FAILED;
}

static long functions_hash_steps(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    bool more = true;

#pragma nounroll
    for (int i = 0; i < STEPS_PER_CALLBACK && more; i++)
        more = functions_hash_step(scratch);
    return !more;
}

/* The lowest bit of the stack pointer says that the frame is the very one that was interrupted. */
__noinline int functions_note_entry(struct scratch *scratch, __u64 entry_hash)
{
    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;
    const __u64 sp = walk->entry.sp | walk->entry.exact;

    walk->failed = false;
    walk->is_new |= hint_get(scratch, HINT_ENTRY, entry_hash) != sp;
    hint_put(scratch, HINT_ENTRY, entry_hash, sp, walk->entry.fp);
    return 0;
}

__noinline bool functions_recall_entry(struct scratch *scratch, __u64 entry_hash, __u64 ip)
{
    const __u64 sp = scratch ? hint_get(scratch, HINT_ENTRY, entry_hash) : 0;

    if (!sp)
        return false;
    scratch->walk.registers = (struct registers){.ip = sp & 1 ? ip : memory_peek(scratch, sp - 8),
                                                 .sp = sp & ~1ULL,
                                                 .fp.value = scratch->language.hint_more,
                                                 .how = sp & 1 ? REACHED_EXACTLY : REACHED_BY_RULE};
    return true;
}

__noinline int functions_hash(struct scratch *scratch, __u64 entry_hash, __u64 ip)
{
    struct scratch *context = scratch;

    if (!scratch)
        return 0;
    scratch->walk.task = bpf_get_current_task();
    scratch->language.place = 0;
    language_recall(scratch);
    scratch->language.brief =
        scratch->language.phase == PHASE_KNOWN &&
        (!scratch->language.runtime.on_stack || functions_recall_entry(scratch, entry_hash, ip)) &&
        language_begin(scratch);
    if (scratch->language.brief)
        bpf_loop(CALLBACKS_FOR(PLACE_STEPS), functions_hash_steps, &context, 0);
    return 0;
}
