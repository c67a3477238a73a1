#include "unwind/frames.h"
#include "tables/paths.h"
#include "unwind/rule_lookup.h"

static __always_inline void frames_push(struct scratch *scratch, __u64 word)
{
    scratch->stack[at_most(scratch->length++, STACK_WORDS - 1)] = word;
    scratch->hash = hash_mix(scratch->hash, word);
}

static __always_inline void frames_push_user(struct scratch *scratch, __u64 file, __u64 offset)
{
    if (!scratch->file)
        frames_push(scratch, PERF_CONTEXT_USER);
    if (scratch->file != file)
        frames_push(scratch, file);
    scratch->file = file;
    if (file == FILE_UNKNOWN)
        offset = 0;
    if (!scratch->frames++) {
        scratch->key.leaf = offset;
        offset = 0;
    }
    frames_push(scratch, offset);
}

/* Where among the walk's recent mappings `address` is, after finding it if need be; or -1. */
__noinline int frames_locate(struct scratch *scratch, __u64 address)
{
    if (!scratch)
        return -1;
    for (__u32 i = 0; i < RECENT_MAPPINGS; i++)
        if (i < scratch->mappings_found && address >= scratch->recent[i].start &&
            address < scratch->recent[i].end)
            return (int)i;

    const __u32 oldest = scratch->mappings_found % RECENT_MAPPINGS;
    struct mapping *mapping = &scratch->recent[oldest];
    if (!mapping_find(scratch->mm, address, mapping))
        return -1;
    scratch->mappings_found++;
    if (mapping->file)
        path_note_file(scratch, mapping);
    else if (mapping->id == FILE_UNKNOWN)
        path_note_jit(scratch, mapping);
    return (int)oldest;
}

/* Adds the frame that the registers are in, and moves them on. The usual frame makes no call. */
static __always_inline enum unwind frames_step(struct scratch *scratch,
                                               const struct remembered_rules *rules, __u32 depth)
{
    if (scratch->frames >= STACK_FRAMES)
        return UNWIND_UNSURE;
    /* A call can be a function's last instruction, so its return address may be in the next. */
    const __u64 address = scratch->registers.ip - (scratch->registers.how != REACHED_EXACTLY);
    const struct mapping *mapping =
        &scratch->recent[at_most(scratch->current, RECENT_MAPPINGS - 1)];

    if (!depth || address - mapping->start >= mapping->end - mapping->start) {
        const int found = frames_locate(scratch, address);

        if (found < 0) {
            /* The leaf ran, wherever it was. A caller that is not in code was never a caller. */
            if (!depth)
                frames_push_user(scratch, FILE_UNKNOWN, 0);
            return UNWIND_UNSURE;
        }
        scratch->current = found;
        mapping = &scratch->recent[at_most(found, RECENT_MAPPINGS - 1)];
    }
    const __u64 file = mapping->id, offset = address - mapping->bias;
    const __u32 rule = ARCH_HAS_RULES ? known_remembered(rules, file, offset) : RULE_NOT_LOADED;

    frames_push_user(scratch, file, offset);
    if (rule != RULE_NOT_LOADED && (RULE_KIND(rule) == RULE_SP || RULE_KIND(rule) == RULE_FP))
        return unwind_to(scratch, rule, unwind_usual_cfa(scratch, rule));
    return unwind_step(scratch, file_is_jit(file) ? FILE_UNKNOWN : file, offset);
}

struct walk {
    struct scratch *scratch;
    const struct remembered_rules *rules;
    enum unwind outcome;
};

static long frames_walk_step(__u32 depth, struct walk *walk)
{
    walk->outcome = frames_step(walk->scratch, walk->rules, depth);
    return walk->outcome != UNWIND_CALLER;
}

__noinline int frames_walk_user(struct scratch *scratch)
{
    struct walk walk = {scratch, map_at(recent_rules, 0), UNWIND_UNSURE};

    if (!scratch || !walk.rules)
        return 0;
    scratch->file = 0;
    /* Finding a mapping is a long chain of cache misses, and a busy process soon comes again. */
    __u64 generation = mapping_generation(scratch->task, scratch->mm);

    if (generation)
        generation =
            hash_mix(generation, side_sequence(scratch->side) << 32 | state.jit_maps_found);
    if (!generation || generation != scratch->generation)
        scratch->mappings_found = 0;
    scratch->glimpse_words = 0;
    scratch->unhashed = scratch->length;
    if (!state.mappings_work || !settings.user_memory)
        scratch->degraded |= 1 << DEGRADED_NO_USER_STACK;
    if (state.mappings_work)
        bpf_loop(STACK_FRAMES, frames_walk_step, &walk, 0);
    else
        frames_push_user(scratch, FILE_UNKNOWN, 0);
    scratch->generation = scratch->degraded >> DEGRADED_NO_PATH & 1 ? 0 : generation;
    if (walk.outcome != UNWIND_OUTERMOST)
        scratch->key.flags |= ROW_TRUNCATED;
    return 0;
}

static long frames_hash_word(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;

    scratch->key.stack =
        hash_mix(scratch->key.stack, scratch->stack[at_most(index, STACK_WORDS - 1)]);
    return 0;
}

__noinline int frames_finish(struct scratch *scratch)
{
    if (!scratch || !scratch->frames)
        return 0;

    struct scratch *context = scratch;
    const __u32 unhashed =
        scratch->unhashed < scratch->length ? scratch->unhashed : scratch->length;

    /* If there are any, the first is a marker and the second the leaf. */
    if (unhashed) {
        scratch->key.leaf = scratch->stack[1];
        scratch->stack[1] = 0;
    }
    scratch->key.stack = scratch->hash;
    bpf_loop(unhashed, frames_hash_word, &context, 0);
    scratch->key.stack |= 1;
    return 0;
}
