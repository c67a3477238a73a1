#include "unwind/runtimes/language.h"
#include "tables/lookups.h"
#include "unwind/frames.h"
#include "unwind/native.h"

#define WORDS_PER_CALLBACK 8

static __always_inline struct process_hint *language_identify_process(struct scratch *scratch)
{
    struct task_struct *task = AT(task_struct, scratch->walk.task);
    struct task_struct *process = BPF_CORE_READ(task, group_leader);
    const __u32 tgid = BPF_CORE_READ(process, tgid);

    scratch->language.steps = scratch->language.line_steps = 0;
    scratch->language.declined = 0;
    scratch->language.is_leader = (__u64)process == scratch->walk.task;
    scratch->language.process = keyed_mix(keyed_word(BPF_CORE_READ(process, start_time)),
                                          BPF_CORE_READ(process, self_exec_id) << 32 | tgid);
    return hint_of_process(tgid);
}

__noinline bool language_adopt(struct scratch *scratch, __u64 file, __u64 bias)
{
    if (!scratch || !lookup_runtime(file, &scratch->language.runtime))
        return false;
    struct language_walk *walk = &scratch->language;
    struct process_hint *hint = language_identify_process(scratch);
    const __u64 check = walk->process ^ file ^ bias;

    walk->bias = bias;
    if (hint && hint->check != check) {
        struct task_struct *task = AT(task_struct, scratch->walk.task);
        const __u32 tgid = BPF_CORE_READ(task, tgid);

        *hint = (struct process_hint){tgid, check, file, bias};
        walk->is_new = true;
    }
    return true;
}

__noinline int language_recall(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;
    const struct process_hint *hint = language_identify_process(scratch);

    walk->phase = PHASE_NONE;
    if (!hint)
        return 0;
    const __u64 file = LOAD_ONCE(hint->file);

    walk->bias = LOAD_ONCE(hint->bias);
    if (LOAD_ONCE(hint->check) == (walk->process ^ file ^ walk->bias) &&
        lookup_runtime(file, &walk->runtime))
        walk->phase = PHASE_KNOWN;
    return 0;
}

static __always_inline void language_end_run(struct language_walk *walk, __u64 anchor)
{
    const __u64 length = walk->length - walk->run - 1;

    if (!length)
        return;
    *language_word(walk, walk->run) =
        RUN_WORD | length << RUN_LENGTH_SHIFT | (anchor & RUN_ANCHOR_MASK);
    walk->run = walk->length++;
}

/* Makes the run at `index` the next to be merged. */
static __always_inline void language_seek(struct language_walk *walk, __u32 index)
{
    walk->run = index;
    walk->anchor = *language_word(walk, index) & RUN_ANCHOR_MASK;
    walk->phase = index + 1 < walk->length ? PHASE_MERGING : PHASE_DONE;
}

/* The native walk goes on from the frame at which the steps ended. */
static __always_inline void language_give_back(struct scratch *scratch, bool failed)
{
    const struct stack_frame *next = &scratch->language.at.next;

    scratch->walk.registers =
        (struct registers){.ip = next->ip,
                           .sp = next->sp,
                           .fp.value = next->fp,
                           .link = UNKNOWN_VALUE,
                           .how = next->exact ? REACHED_EXACTLY : REACHED_BY_RULE};
    native_note_saves(&scratch->walk, 0, FOLLOWED_ALL_UNKNOWN);
    scratch->language.declined = next->ip;
    if (failed)
        scratch->walk.outcome = UNWIND_UNSURE;
}

static __always_inline void language_finish(struct scratch *scratch, bool failed)
{
    struct language_walk *walk = &scratch->language;

    walk->optional = !failed && !walk->functions;
    if (failed || (!walk->functions && !walk->runtime.on_stack))
        *language_word(walk, walk->length++) = function_placeholder(&walk->runtime);
    if (walk->runtime.on_stack)
        language_give_back(scratch, failed);
    language_end_run(walk, 0);
    language_seek(walk, 0);
}

static __always_inline void language_take_registers(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    struct registers *registers = &scratch->walk.registers;

    walk->at.next.ip = registers->ip;
    walk->at.next.sp = registers->sp;
    walk->at.next.fp = user_stack_frame_pointer(&scratch->walk);
    walk->at.next.exact = registers->how == REACHED_EXACTLY;
    if (!walk->entry.sp)
        walk->entry = walk->at.next;
}

__noinline bool language_begin(struct scratch *scratch)
{
    if (!scratch)
        return false;
    struct language_walk *walk = &scratch->language;

    walk->phase = PHASE_WALKING;
    walk->thread_pointer = arch_thread_pointer(AT(task_struct, scratch->walk.task));
    walk->at = (struct language_cursor){};
    walk->cycle_check = walk->file = walk->frames_bytes = 0;
    walk->brief = walk->functions = walk->run = 0;
    walk->length = 1;
    if (walk->runtime.on_stack)
        language_take_registers(scratch);
    if (walk->runtime.supported && settings.user_memory)
        return true;
    language_finish(scratch, false);
    return false;
}

__noinline int language_take(struct scratch *scratch, enum step step, __u64 id)
{
    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;

    if (step == STEP_END || step == STEP_FAILED || ++walk->steps >= LANGUAGE_STEPS) {
        language_finish(scratch, step != STEP_END);
        return 0;
    }
    /* Frames that lead in a circle are not the stack that they would make. */
    if (walk->at.frame > FRAMES_ENDED && walk->at.frame == walk->cycle_check) {
        walk->run = 0;
        walk->length = 1;
        language_finish(scratch, true);
        return 0;
    }
    if (!(walk->steps & (walk->steps - 1)))
        walk->cycle_check = walk->at.frame;
    if (step != STEP_ON) {
        *language_word(walk, walk->length++) =
            step == STEP_FUNCTION ? id : function_placeholder(&walk->runtime);
        walk->functions++;
    }
    if (walk->ends_run)
        language_end_run(walk, walk->anchor);
    /* With the native frames, these are more than a stack can hold. */
    if (walk->functions >= STACK_FRAMES || walk->length + 2 >= LAST_WORD)
        language_finish(scratch, false);
    return 0;
}

static __always_inline void language_emit_word(struct scratch *scratch, __u64 word)
{
    if (word & RUN_WORD)
        return;
    if (frames_are_full(scratch)) {
        scratch->key.labels.flags |= ROW_TRUNCATED;
        return;
    }
    if (!function_has_text(word))
        scratch->degraded |= 1 << DEGRADED_NO_LANGUAGE;
    frames_add(scratch, FRAME_LANGUAGE, word);
}

static long language_emit_words(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct language_walk *walk = &scratch->language;

#pragma nounroll
    for (int i = 0; i < WORDS_PER_CALLBACK && walk->run < walk->run_end; i++)
        language_emit_word(scratch, *language_word(walk, walk->run++));
    return walk->run >= walk->run_end;
}

__noinline int language_emit(struct scratch *scratch, __u32 all)
{
    struct scratch *context = scratch;

    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;
    const __u32 words =
        all ? walk->length - 1 - walk->run
            : 1 + ((*language_word(walk, walk->run) & ~RUN_WORD) >> RUN_LENGTH_SHIFT);

    walk->run_end = walk->run + words;
    bpf_loop(words, language_emit_words, &context, 0);
    language_seek(walk, walk->run_end);
    return 0;
}
