/* CPython. Its thread is found by its pthread_t, which any C library has at the thread pointer. */
#include "unwind/runtimes/hints.h"
#include "unwind/runtimes/language.h"

/* From 3.12, a frame with this owner or a later one is on the C stack, and marks a loop's entry. */
#define OWNED_BY_LOOP 3
#define REFERENCE_TAGS 3ULL

#define STRING_KIND 7
#define STRING_COMPACT 8
#define STRING_ASCII 16
/* A string that is not ASCII has a cached UTF-8 form, and until 3.11 a wide one's length. */
#define STRING_EXTRA_BYTES(minor) ((minor) < 12 ? 24 : 16)

static __always_inline bool python_has_cframes(const struct runtime *runtime)
{
    return runtime->minor == 11 || runtime->minor == 12;
}

/* Starts on a thread state's frames, if it is this thread's and has any. Returns the next state. */
static __always_inline __u64 python_try_thread(struct scratch *scratch, __u64 thread)
{
    struct language_walk *walk = &scratch->language;
    const struct python_layout *layout = &walk->runtime.python;

    object_read(scratch, thread, object_bytes(layout->thread_id, layout->thread_frame));
    const __u64 next = object_word(scratch, layout->thread_next);
    const __u64 id = object_word(scratch, layout->thread_id);
    const __u64 current = object_word(scratch, layout->thread_frame);
    const bool is_own = walk->thread_pointer - id < ARCH_THREAD_BYTES;

    /* All of a process's sleepers are walked, one after the other. */
    if (!is_own && scratch->walk.copied_from)
        hint_put(scratch, HINT_THREAD, id, thread, 0);
    if (!is_own || !current || walk->failed)
        return next;
    walk->at.frame = python_has_cframes(&walk->runtime)
                         ? memory_word(scratch, current + layout->cframe_frame)
                         : current;
    if (walk->at.frame)
        walk->at.outer = current;
    return next;
}

/* One thread state in each step. After an interpreter's last, the search is at the odd number. */
static __always_inline enum step python_search(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const struct python_layout *layout = &walk->runtime.python;
    const __u64 thread =
        walk->at.search ? walk->at.search : hint_get(scratch, HINT_THREAD, walk->thread_pointer);

    if (thread & 1) {
        walk->at.outer =
            memory_word(scratch, walk->at.outer ? walk->at.outer + layout->interpreter_next
                                                : walk->bias + walk->runtime.globals +
                                                      layout->runtime_interpreters);
        if (!walk->at.outer)
            return STEP_END;
        walk->at.search = memory_word(scratch, walk->at.outer + layout->interpreter_threads) ?: 1;
        return STEP_ON;
    }
    const __u64 next = thread ? python_try_thread(scratch, thread) : 0;

    if (walk->at.search) {
        walk->at.search = next ?: 1;
        walk->is_new |= walk->at.frame != 0;
        if (walk->at.frame)
            hint_put(scratch, HINT_THREAD, walk->thread_pointer, thread, 0);
        return STEP_ON;
    }
    /* A hint may lead to memory that has been unmapped since. */
    if (walk->failed)
        walk->at.frame = walk->at.outer = walk->failed = 0;
    walk->at.search = 1;
    return walk->at.frame || !walk->brief ? STEP_ON : STEP_END;
}

static __always_inline enum step python_advance(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const struct python_layout *layout = &walk->runtime.python;
    const __u64 frame = walk->at.frame;

    if (!frame)
        return python_search(scratch);
    if (frame == FRAMES_ENDED)
        return STEP_END;
    frame_read(scratch, frame,
               object_bytes(layout->frame_entry, layout->frame_previous | layout->frame_code),
               true);
    const __u8 entry = frame_field(scratch, frame, layout->frame_entry);

    walk->function = frame_field(scratch, frame, layout->frame_code) & ~REFERENCE_TAGS;
    walk->at.frame = frame_field(scratch, frame, layout->frame_previous) ?: FRAMES_ENDED;
    if (walk->runtime.minor >= 12 && entry >= OWNED_BY_LOOP) {
        walk->ends_run = true;
        walk->anchor = frame;
        return STEP_ON;
    }
    walk->ends_run = walk->runtime.minor < 11 || (walk->runtime.minor == 11 && entry);
    if (walk->runtime.minor == 11 && entry && !walk->brief) {
        walk->anchor = walk->at.outer;
        walk->at.outer = memory_word(scratch, walk->at.outer + layout->cframe_previous);
    }
    return STEP_FUNCTION;
}

static __always_inline void python_add_string(struct scratch *scratch, enum text_role role,
                                              __u64 string)
{
    const struct runtime *runtime = &scratch->language.runtime;
    const struct python_layout *layout = &runtime->python;

    text_read_string(scratch, role, string, layout->string_state + 8);
    const __u32 flags = object_bits(scratch, layout->string_state) >> (layout->kind_bit & 31);
    const __u32 width = flags & STRING_KIND;
    const __u64 text = string + layout->string_ascii +
                       (flags & STRING_ASCII ? 0 : STRING_EXTRA_BYTES(runtime->minor));

    memory_expect(scratch, (flags & STRING_COMPACT) && (1 << 1 | 1 << 2 | 1 << 4) >> width & 1);
    const __u64 length = object_word(scratch, layout->string_length);

    if (role == TEXT_NAME && text_is_at_hand(&scratch->language, text, length, width))
        text_add_at_hand(scratch, role, text, length, width);
    else
        text_add(scratch, role, text, length, width);
}

static __always_inline enum step python_describe(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const struct python_layout *layout = &walk->runtime.python;

    object_read(scratch, walk->function, object_bytes(layout->code_file, layout->code_name));
    const __u64 file = object_word(scratch, layout->code_file);
    const __u64 name = object_word(scratch, layout->code_name);

    memory_expect(scratch, file && object_word(scratch, layout->object_type) ==
                                       walk->bias + walk->runtime.code_type);
    /* From 3.13 a shim, with "__init__" for both, stands between a constructor and its caller. */
    if (file == name && walk->runtime.minor >= 13)
        return STEP_ON;
    if (text_begin(scratch, file))
        python_add_string(scratch, TEXT_FILE, file);
    python_add_string(scratch, TEXT_NAME, name);
    return STEP_FUNCTION;
}

DEFINE_LANGUAGE(python)
