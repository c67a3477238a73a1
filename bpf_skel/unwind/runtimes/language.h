/*
 * One walk for all languages. When the native walk first meets a runtime, the language's frames are
 * read in steps, leaf first. Each run of them then goes into the stack after the native frame of
 * the loop that runs it.
 *
 * A runtime that is on the stack has no loop. Each time the native walk meets its code, the steps
 * take the registers on from there to the next native frame.
 */
#pragma once

#include "unwind/runtimes/text.h"

/* The most that one walk takes, the search for its thread included. */
#define LANGUAGE_STEPS 6144
#define FRAMES_ENDED 1 /* in place of a next frame */

/*
 * Each language has a step, made of two parts. NAME_advance moves the cursor on by one frame, or by
 * one place in the search. If it finds a function, NAME_describe gives that its text or passes it
 * over.
 */
#define EACH_LANGUAGE(apply)                                                  \
    apply(PYTHON, python) apply(PHP, php) apply(RUBY, ruby) apply(JAVA, java) \
        apply(JAVASCRIPT, javascript)

#define DEFINE_LANGUAGE(name)                                                               \
    __noinline enum step name##_step(struct scratch *scratch, __u32 describe)               \
    {                                                                                       \
        if (!scratch)                                                                       \
            return STEP_FAILED;                                                             \
        const enum step step = name##_advance(scratch);                                     \
                                                                                            \
        return step == STEP_FUNCTION && describe && language_lacks_text(&scratch->language) \
                   ? language_excuse(&scratch->language, name##_describe(scratch))          \
                   : step;                                                                  \
    }

static __always_inline bool language_lacks_text(const struct language_walk *walk)
{
    return !walk->failed && !walk->recalled && !(walk->brief && walk->key);
}

/* On the stack, the way to a function's callers does not lead through the function. */
static __always_inline enum step language_excuse(struct language_walk *walk, enum step step)
{
    if (!walk->failed || !walk->runtime.on_stack)
        return step;
    walk->failed = false;
    walk->file = 0;
    return STEP_UNNAMED;
}

#define DECLARE_LANGUAGE(constant, name) \
    enum step name##_step(struct scratch *scratch, __u32 describe);
EACH_LANGUAGE(DECLARE_LANGUAGE)

#define CASE_LANGUAGE(constant, name)          \
    case LANGUAGE_##constant:                  \
        step = name##_step(scratch, describe); \
        break;

/* With `describe`, a function's text is in the scratch afterwards. */
static __always_inline enum step language_step(struct scratch *scratch, bool describe)
{
    struct language_walk *walk = &scratch->language;
    enum step step = STEP_END;

    walk->failed = walk->reads = walk->ends_run = walk->recalled = 0;
    walk->anchor = walk->key = 0;
    switch (walk->runtime.language) {
        EACH_LANGUAGE(CASE_LANGUAGE)
    }
    return walk->failed ? STEP_FAILED : step;
}

/* Whether an address is in the code of the runtime's own file. */
static __always_inline bool language_holds(const struct language_walk *walk, __u64 address)
{
    return address - walk->bias - walk->runtime.code_start < walk->runtime.code_bytes;
}

/* Takes up the runtime that a file holds, for the task that is being walked, and remembers it. */
bool language_adopt(struct scratch *scratch, __u64 file, __u64 bias);

/* The same for the runtime that is remembered of its process. The phase says if there is one. */
int language_recall(struct scratch *scratch);

/* Call before the first step. Returns false if no step can be made. */
bool language_begin(struct scratch *scratch);

/* Takes the outcome of a step, with its function's ID. The phase says if there are to be more. */
int language_take(struct scratch *scratch, enum step step, __u64 id);

#define LAST_WORD (sizeof(((struct language_walk *)0)->words) / sizeof(__u64) - 1)

static __always_inline __u64 *language_word(struct language_walk *walk, __u32 index)
{
    return &walk->words[at_most(index, LAST_WORD)];
}

/* The same without a call, for the usual function. Returns false if that will not do. */
static __always_inline bool language_take_usual(struct language_walk *walk, enum step step,
                                                __u64 id)
{
    if (step != STEP_FUNCTION || walk->ends_run ||
        (walk->at.frame && walk->at.frame == walk->cycle_check) ||
        !(walk->steps & (walk->steps + 1)) || walk->length >= STACK_FRAMES)
        return false;
    walk->steps++;
    walk->functions++;
    *language_word(walk, walk->length++) = id;
    return true;
}

/* Adds the next run to the stack; or with `all`, those that are left. */
int language_emit(struct scratch *scratch, __u32 all);

/* Call after each native frame, when the registers are its caller's. */
static __always_inline void language_merge(struct scratch *scratch)
{
    const struct language_walk *walk = &scratch->language;

    if (walk->phase == PHASE_MERGING &&
        (walk->runtime.on_stack || (walk->anchor ? walk->anchor < scratch->walk.registers.sp
                                                 : scratch->walk.found.rule.marks & MARK_LOOP)))
        language_emit(scratch, false);
}
