/*
 * HotSpot. A compiled method has a number that is never used again, so what is found out about its
 * calls is remembered under that. An interpreted one is described anew each time.
 */
#include "unwind/runtimes/java_chunks.h"

#define CODE_STRETCH_BITS 8
#define NUMBER_BYTES 5
#define NUMBER_GOES_ON 192
#define FIRST_WITHOUT_ZERO_BYTES 20

/* Decodes one of a scope's numbers, which starts at `*at` in the object. */
static __always_inline __u32 java_number(const struct scratch *scratch, __u32 *at)
{
    const __u32 least = scratch->language.runtime.major >= FIRST_WITHOUT_ZERO_BYTES;
    __u32 number = 0;

#pragma nounroll
    for (__u32 i = 0; i < NUMBER_BYTES; i++) {
        const __u8 byte = object_bits(scratch, (*at)++);

        number += (byte - least) << 6 * i;
        if (byte < NUMBER_GOES_ON)
            break;
    }
    return number;
}

/* A scope starts with the one that it is inlined in, and its method's number. */
__noinline int java_read_scope(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;
    __u32 at = 0;

    walk->key_more = 0;
    walk->more[0] = walk->code.method;
    if (!walk->at.java.scope)
        return 0;
    object_read(scratch, walk->code.scopes + walk->at.java.scope, 2ULL * NUMBER_BYTES);
    walk->key_more = java_number(scratch, &at);
    const __u64 index = java_number(scratch, &at);

    memory_expect(scratch, index && walk->key_more < walk->at.java.scope);
    walk->more[0] = memory_peek(scratch, walk->code.metadata + 8 * (index - 1));
    return 0;
}

static __always_inline enum step java_take_scope(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;

    if (!text_recall(scratch,
                     keyed_mix(walk->code.start, (__u64)walk->code.id << 32 | walk->at.java.scope)))
        java_read_scope(scratch);
    walk->at.java.scope = walk->key_more;
    walk->at.next.stage = walk->key_more ? JAVA_SCOPES : JAVA_FRAME;
    return STEP_FUNCTION;
}

/* A return address has a hint of its own. Any other shares one with its neighbours. */
static __always_inline enum hint_kind java_hint_kind(const struct stack_frame *frame)
{
    return frame->exact ? HINT_CODE : HINT_CALL;
}

static __always_inline __u64 java_hint_subject(const struct stack_frame *frame)
{
    return frame->exact ? frame->ip >> CODE_STRETCH_BITS : frame->ip;
}

/* Finds the frame's code and scope, or takes the search for them further and returns false. */
static __always_inline bool java_locate(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    struct language_cursor *at = &walk->at;

    if (at->next.stage == JAVA_FRAME) {
        at->java.block = hint_get(scratch, java_hint_kind(&at->next), java_hint_subject(&at->next));
        if (at->java.block && java_read_code(scratch) &&
            walk->code.check == walk->hint_more >> 32) {
            at->java.scope =
                at->next.exact && walk->code.method ? java_find_scope(scratch) : walk->hint_more;
            return true;
        }
        java_find_segment(scratch);
        at->next.stage = JAVA_SEGMENTS;
    }
    if (!java_follow_segments(scratch))
        return false;
    at->next.stage = JAVA_FRAME;
    memory_expect(scratch, java_read_code(scratch));
    at->java.scope = java_find_scope(scratch);
    hint_put(scratch, java_hint_kind(&at->next), java_hint_subject(&at->next), at->java.block,
             (__u64)walk->code.check << 32 | at->java.scope);
    return true;
}

/* Such a frame returns to a handler at the end of its code, and keeps where it was called from. */
static __always_inline bool java_undo_deoptimization(struct scratch *scratch)
{
    const struct java_code *code = &scratch->language.code;
    struct stack_frame *frame = &scratch->language.at.next;

    if (frame->exact || frame->ip < code->deoptimize || code->places == code->places_end)
        return false;
    const __u64 ip = memory_peek(scratch, frame->sp + code->original_ip);

    scratch->language.at.java.scope = 0;
    if (ip < code->start || ip >= code->deoptimize)
        return false;
    frame->ip = ip;
    return true;
}

static __always_inline enum step java_advance(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    struct language_cursor *at = &walk->at;

    if (at->next.stage == JAVA_SCOPES)
        return java_take_scope(scratch);
    if (at->next.stage == JAVA_CHUNK ||
        (at->java.chunk && at->next.sp + 16 >= at->java.chunk_end)) {
        java_enter_chunk(scratch);
        return STEP_ON;
    }
    if (!at->java.low)
        java_find_bounds(scratch);
    /* Native code calls a method only through a stub. */
    if (!java_is_code(&at->java, at->next.ip))
        return at->java.after_java ? STEP_FAILED : STEP_END;
    if (!java_locate(scratch) || (walk->code.method && java_undo_deoptimization(scratch)))
        return STEP_ON;
    if (!walk->code.method && java_meet_chunks(scratch))
        return STEP_ON;
    const bool is_stub = !walk->code.method && at->java.scope != SCOPE_INTERPRETER;
    const bool was_exact = at->next.exact;
    const __u64 sp = at->next.sp;

    if (walk->code.method)
        java_leave_compiled(scratch);
    else
        walk->function = walk->more[0] = java_leave_uncompiled(scratch);
    /* An interrupted stub's frame pointer might be that of native code from before any method. */
    at->java.after_java = !is_stub || !at->next.ip || (was_exact && at->next.sp != sp + 8);
    at->next.exact = false;
    if (walk->code.method)
        return java_take_scope(scratch);
    return walk->function ? STEP_FUNCTION : STEP_ON;
}

static __always_inline void java_add_symbol(struct scratch *scratch, enum text_role role,
                                            __u64 symbol)
{
    const struct java_layout *layout = &scratch->language.runtime.java;
    const __u16 length = symbol ? memory_peek(scratch, symbol) >> layout->symbol_length % 8 * 8 : 0;

    scratch->language.object_bytes = 0;
    text_add(scratch, role, symbol + layout->symbol_text, length, 0);
}

static __always_inline __u64 java_constant(struct scratch *scratch, __u64 pool, __u16 index)
{
    return index ? memory_peek(scratch,
                               pool + scratch->language.runtime.java.pool_bytes + 8ULL * index)
                 : 0;
}

/* The class comes before the file, so that the next method of that class need read neither. */
static __always_inline enum step java_describe(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const struct java_layout *layout = &walk->runtime.java;

    object_read(scratch, memory_peek(scratch, walk->more[0] + layout->method_constant),
                object_bytes(layout->constant_pool, layout->constant_name));
    const __u64 pool = object_word(scratch, layout->constant_pool);

    walk->more[1] = java_constant(scratch, pool, object_bits(scratch, layout->constant_name));
    memory_expect(scratch, pool && walk->more[1]);
    if (text_begin(scratch, pool)) {
        object_read(scratch, pool, layout->pool_bytes);
        const __u64 class = object_word(scratch, layout->pool_class);

        walk->more[2] =
            java_constant(scratch, pool,
                          layout->pool_source ? object_bits(scratch, layout->pool_source)
                                              : memory_peek(scratch, class + layout->class_source));
        java_add_symbol(scratch, TEXT_CLASS, memory_peek(scratch, class + layout->class_name));
        java_add_symbol(scratch, TEXT_FILE, walk->more[2]);
    }
    java_add_symbol(scratch, TEXT_NAME, walk->more[1]);
    return STEP_FUNCTION;
}

DEFINE_LANGUAGE(java)
