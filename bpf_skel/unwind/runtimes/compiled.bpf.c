#include "unwind/runtimes/compiled.h"
#include "unwind/frames.h"
#include "unwind/native.h"
#include "unwind/runtimes/language.h"

#define MOST_SLACK 16

/* 48 81 c4 00 01 00 00, which frees the registers that PHP saves when it leaves a trace. */
#define SAVED_REGISTERS 256
#define FREE_SAVED_REGISTERS 0x100c48148ULL
#define FREE_SAVED_REGISTERS_MASK 0xffffffffffffffULL

/*
 * A JIT's code shares one frame, which the runtime entered. Its size varies by a few words, so it
 * ends at the first of those that leads back into the runtime.
 */
static __always_inline bool compiled_fit_rule(struct scratch *scratch)
{
    const struct runtime *runtime = &scratch->language.runtime;
    struct walk_state *walk = &scratch->walk;

    walk->found.rule = runtime->jit_rule;
    if ((native_code_after_call(walk) & FREE_SAVED_REGISTERS_MASK) == FREE_SAVED_REGISTERS)
        walk->found.rule.offset += SAVED_REGISTERS;
    const __u64 base = native_base(walk);

#pragma nounroll
    for (__u32 i = 0; i < MOST_SLACK && i <= runtime->jit_slack; i++) {
        const __u64 place =
            base + walk->found.rule.offset + (__s64)walk->found.rule.return_address * WORD;

        if (language_holds(&scratch->language, user_stack_refill(walk, place) & ARCH_CODE_MASK)) {
            if (user_stack_frame_pointer(walk) == place - WORD)
                walk->found.rule.fp = (__s16)(walk->found.rule.return_address - 1);
            return true;
        }
        walk->found.rule.offset += WORD;
    }
    return false;
}

/* For all generated code but that of a runtime on the stack. */
static __always_inline void compiled_add_native(struct scratch *scratch,
                                                const struct mapping *mapping, __u64 offset)
{
    const struct language_walk *language = &scratch->language;
    const __u32 callee = scratch->walk.found.rule.marks;
    const bool known = language->phase != PHASE_NONE && language->runtime.supported;

    if (known && language->runtime.jit_rule.kind == RULE_OFFSET &&
        language->runtime.jit_is_shared == !!mapping->file && compiled_fit_rule(scratch)) {
        frames_add(scratch, FRAME_COMPILED, 0);
        return;
    }
    /* Nothing shows that this is code, and no step can be made by such a rule. */
    if (!mapping->executable) {
        scratch->walk.found = (union rule_words){.rule.kind = RULE_GENERATED};
        return;
    }
    native_guess_rule(&scratch->walk);
    /* Python's trampolines for perf do nothing but call the loop. */
    if (known && (callee & MARK_LOOP))
        frames_add(scratch, FRAME_COMPILED, 0);
    else
        frames_add(scratch, mapping->type, offset);
}

/* Other generated code, such as WebAssembly's, has mappings of its own. */
static __always_inline bool compiled_is_declined(const struct scratch *scratch,
                                                 const struct mapping *mapping)
{
    const __u64 declined = scratch->language.declined;

    return declined == scratch->walk.registers.ip ||
           (mapping->type != FRAME_FILE &&
            declined - mapping->start < mapping->end - mapping->start);
}

static __always_inline bool compiled_add_on_stack(struct scratch *scratch,
                                                  const struct mapping *mapping, __u64 offset)
{
    struct language_walk *language = &scratch->language;
    const bool is_due = language->runtime.supported && !compiled_is_declined(scratch, mapping);

    if (!is_due || mapping->type == FRAME_FILE)
        frames_add(scratch, mapping->type, offset);
    /* One for the stack, and not as its leaf, which a perf map may name. */
    if (!language->runtime.supported && !(scratch->degraded >> DEGRADED_NO_LANGUAGE & 1) &&
        !frames_are_full(scratch)) {
        frames_add(scratch, FRAME_LANGUAGE, function_placeholder(&language->runtime));
        scratch->degraded |= 1 << DEGRADED_NO_LANGUAGE;
    }
    if (is_due)
        language->phase = PHASE_DUE;
    else
        native_guess_rule(&scratch->walk);
    return !is_due;
}

__noinline bool compiled_add_frame(struct scratch *scratch, const struct mapping *mapping,
                                   __u64 offset)
{
    if (!scratch || !mapping)
        return true;
    struct language_walk *language = &scratch->language;

    if (language->phase == PHASE_UNKNOWN) {
        language_recall(scratch);
        if (language->phase == PHASE_NONE &&
            !hint_get(scratch, HINT_SEARCH, compiled_search_time(scratch))) {
            language->phase = PHASE_WANTED;
            return false;
        }
    }
    if (language->phase != PHASE_NONE && language->runtime.on_stack && mapping->executable)
        return compiled_add_on_stack(scratch, mapping, offset);
    compiled_add_native(scratch, mapping, offset);
    return true;
}
