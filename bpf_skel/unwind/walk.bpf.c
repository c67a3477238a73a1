#include "unwind/walk.h"
#include "tables/sides.h"
#include "unwind/native.h"
#include "unwind/rule_lookup.h"
#include "unwind/runtimes/compiled.h"
#include "unwind/runtimes/language.h"

/* Finds a mapping in the kernel, and puts it in place of the oldest. Pauses at one without a file.
 */
static __always_inline enum unwind walk_find_mapping(struct scratch *scratch, __u64 address)
{
    struct walk_state *walk = &scratch->walk;

    walk->current = walk->mappings_found % RECENT_MAPPINGS;
    if (walk->new_mappings >> walk->current & 1)
        return UNWIND_PAUSED;
    struct mapping *mapping = walk_mapping(walk);

    if (!mapping_find(walk->mm, address, walk->registers.how == REACHED_BY_RULE, &walk->search,
                      mapping))
        return UNWIND_UNSURE;
    walk->mappings_found++;
    walk->new_mappings |= 1 << walk->current;
    return mapping->type == FRAME_UNKNOWN ? UNWIND_PAUSED : UNWIND_CALLER;
}

/* Makes the recent mapping that holds `address` the current one, if there is one. */
static __always_inline bool walk_recall_mapping(struct walk_state *walk, __u64 address)
{
    for (__u32 i = 0; i < RECENT_MAPPINGS && i < walk->mappings_found; i++) {
        if (address >= walk->mappings[i].start && address < walk->mappings[i].end) {
            walk->current = i;
            return true;
        }
    }
    return false;
}

/* Makes the mapping that holds `address` the current one, and the source of the next frames. */
__noinline enum unwind walk_enter_mapping(struct scratch *scratch, __u64 address)
{
    if (!scratch)
        return UNWIND_UNSURE;
    const enum unwind found = walk_recall_mapping(&scratch->walk, address)
                                  ? UNWIND_CALLER
                                  : walk_find_mapping(scratch, address);

    if (found != UNWIND_CALLER)
        return found;
    const struct mapping *mapping = walk_mapping(&scratch->walk);

    scratch->walk.used_mappings |= 1 << scratch->walk.current;
    if (frame_type_has_source(mapping->type))
        frames_set_source(scratch, mapping->id);
    return found;
}

/* For a frame whose rule is not in the cache. Returns false if its file is only memory after all.
 */
static __always_inline bool walk_find_rule(struct scratch *scratch, __u64 offset, __u64 place)
{
    struct walk_state *walk = &scratch->walk;

    if (!rule_lookup(walk, walk_mapping(walk)->id, offset, place)) {
        /* The frame pointer is the best there is, but it may pass over callers. */
        walk->without_table |= 1 << walk->current;
        scratch->degraded |= 1 << DEGRADED_NO_UNWIND;
        scratch->key.labels.flags |= ROW_TRUNCATED;
    } else if (walk->found.rule.kind == RULE_NOT_ELF) {
        walk_mapping(walk)->type = FRAME_UNKNOWN;
        walk->new_mappings |= 1 << walk->current;
        return false;
    }
    return true;
}

/* After a step out of a runtime's frame. The walk pauses the first time, for its language. */
__noinline enum unwind walk_leave_runtime(struct scratch *scratch, enum unwind outcome)
{
    if (!scratch)
        return outcome;
    struct language_walk *language = &scratch->language;
    const struct mapping *mapping = walk_mapping(&scratch->walk);

    if (language->phase > PHASE_KNOWN) {
        language_merge(scratch);
        return outcome;
    }
    if (mapping->type == FRAME_FILE && !language_adopt(scratch, mapping->id, mapping->bias)) {
        language->phase = PHASE_NONE;
        return outcome;
    }
    language->phase = language->runtime.on_stack ? PHASE_DONE : PHASE_DUE;
    return language->phase == PHASE_DUE && outcome == UNWIND_CALLER ? UNWIND_PAUSED : outcome;
}

/* A call can be a function's last instruction, so its return address may be in the next. */
static __always_inline __u64 walk_address(const struct walk_state *walk)
{
    return walk->registers.ip - (walk->registers.how != REACHED_EXACTLY);
}

static __always_inline __u64 walk_offset(const struct walk_state *walk,
                                         const struct mapping *mapping)
{
    return mapping->type == FRAME_UNKNOWN ? 0 : walk_address(walk) - mapping->bias;
}

static __always_inline bool walk_has_table(const struct mapping *mapping)
{
    return mapping->type == FRAME_FILE || mapping->type == FRAME_VDSO;
}

/* Once its rule is known. It works out the offset again, as to keep that would take more stack. */
static __always_inline bool walk_add_frame(struct scratch *scratch)
{
    struct walk_state *walk = &scratch->walk;
    const struct mapping *mapping = walk_mapping(walk);

    if (!walk_has_table(mapping) || walk->found.rule.kind == RULE_GENERATED)
        return compiled_add_frame(scratch, mapping, walk_offset(walk, mapping));
    frames_add(scratch, mapping->type, walk_offset(walk, mapping));
    return true;
}

/* Adds the frame that the registers are in, and moves them on. The usual frame makes no call. */
static __always_inline enum unwind walk_frame(struct scratch *scratch, struct rule_cache *cache)
{
    struct walk_state *walk = &scratch->walk;

    if (frames_are_full(scratch))
        return UNWIND_UNSURE;
    const __u64 address = walk_address(walk);
    const struct mapping *mapping = walk_mapping(walk);

    if (walk->current >= RECENT_MAPPINGS ||
        address - mapping->start >= mapping->end - mapping->start) {
        const enum unwind found = walk_enter_mapping(scratch, address);

        if (found != UNWIND_CALLER)
            return found;
        mapping = walk_mapping(walk);
    }
    const __u64 offset = walk_offset(walk, mapping);
    const __u64 place = rule_place(mapping, offset);

    if (walk_has_table(mapping) && !rule_lookup_cached(walk, cache, place) &&
        !walk_find_rule(scratch, offset, place))
        return UNWIND_PAUSED;
    if (!walk_add_frame(scratch))
        return UNWIND_PAUSED;
    const enum unwind outcome =
        walk->found.rule.kind == RULE_OFFSET ? native_step_by_offset(walk) : native_step(walk);

    return walk->found.rule.marks & MARK_RUNTIME ? walk_leave_runtime(scratch, outcome) : outcome;
}

struct walk_loop {
    struct scratch *scratch;
    struct rule_cache *cache;
};

static long walk_step(__u32 step, struct walk_loop *loop)
{
    enum unwind outcome = UNWIND_CALLER;

#pragma nounroll
    for (__u32 i = 0; i < STEPS_PER_CALLBACK && outcome == UNWIND_CALLER; i++)
        outcome = walk_frame(loop->scratch, loop->cache);
    loop->scratch->walk.outcome = outcome;
    return outcome != UNWIND_CALLER;
}

/* Finding a mapping is a long chain of cache misses, and a busy process soon comes again. */
static __always_inline void walk_keep_mappings_if_current(struct scratch *scratch)
{
    struct walk_state *walk = &scratch->walk;
    __u64 generation = mapping_generation(walk->task, walk->mm);

    if (generation)
        generation = keyed_mix(generation, compiled_search_time(scratch));
    if (!generation || generation != walk->generation)
        walk->mappings_found = 0;
    walk->generation = generation;
}

__noinline int walk_run(struct scratch *scratch)
{
    struct walk_loop loop = {scratch, cpu_array_at(rule_caches, 0)};

    if (!scratch || !loop.cache)
        return 0;
    struct walk_state *walk = &scratch->walk;
    if (walk->outcome != UNWIND_PAUSED)
        walk_keep_mappings_if_current(scratch);
    walk->current = RECENT_MAPPINGS;
    walk->new_mappings = 0;
    walk->without_table = 0;
    walk->used_mappings = 0;
    walk->buffered_words = 0;
    if (!state.mappings_work || !settings.user_memory)
        scratch->degraded |= 1 << DEGRADED_NO_USER_STACK;
    if (state.mappings_work)
        bpf_loop(CALLBACKS_FOR(STACK_FRAMES), walk_step, &loop, 0);
    if (++walk->runs % WALKS_PER_COUNT)
        walk->used_mappings = 0;
    return 0;
}
