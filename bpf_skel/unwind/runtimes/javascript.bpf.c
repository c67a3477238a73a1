/*
 * V8, in Node. All of its frames keep a frame pointer, and a function's frame has the function. The
 * collector moves that, but a script's number and a function's number in it stay the same.
 */
#include "unwind/native.h"
#include "unwind/runtimes/v8_lines.h"

/* A frame's words, from its function up. A frame of another kind has its type for a context. */
#define FRAME_FUNCTION 0
#define FRAME_CONTEXT 8
#define FRAME_LINK 16
#define FRAME_RETURN 24
/* There, the frame by which native code enters has its saved registers above its return address. */
#define ARM64_ENTRY_SAVES 144

/* Fields that V8 does not export, by their distance from one that it does. */
#define LITERAL_AFTER_FLAGS 4
#define ID_AFTER_LINE_ENDS 8
#define FIRST_LINE_AFTER_NAME 8
#define DEBUG_SCRIPT 24

/*
 * A ScopeInfo's words. After its variables come the function's name, a number, and the name that
 * was inferred for it. Its position follows those, or from V8 13 comes before the variables.
 */
#define SCOPE_VARIABLES 24
#define SCOPE_POSITION 32
#define SCOPE_POSITION_INDEX 3
#define MOST_NAMED_VARIABLES 74
#define TAIL_INFERRED 16
#define TAIL_POSITION 24

enum {
    MORE_MAP,
    MORE_NAME,
    MORE_INFERRED
};

/* Reads what tells the cursor's function from all others. */
__noinline int javascript_identify(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;
    const struct javascript_layout *layout = &walk->runtime.javascript;
    struct javascript_cursor *at = &walk->at.javascript;
    const __u64 shared = memory_peek(scratch, at->function - V8_TAG + layout->function_shared);

    object_read(scratch, shared - V8_TAG, layout->shared_flags + 8);
    const __u64 script = object_word(scratch, layout->shared_script);

    walk->more[MORE_MAP] = object_word(scratch, 0);
    walk->more[MORE_NAME] = object_word(scratch, layout->shared_name);
    memory_expect(scratch, shared & script & V8_TAG);
    if (script != at->script)
        at->script_id =
            memory_peek(scratch, script - V8_TAG + layout->script_line_ends + ID_AFTER_LINE_ENDS);
    at->script = walk->failed ? 0 : script;
    text_recall(scratch, keyed_mix(keyed_mix(shared, script),
                                   at->script_id + object_bits(scratch, layout->shared_flags +
                                                                            LITERAL_AFTER_FLAGS)));
    return 0;
}

static __always_inline bool javascript_is_native(const struct language_walk *walk, __u64 ip)
{
    const struct javascript_layout *layout = &walk->runtime.javascript;

    return language_holds(walk, ip) &&
           ip - walk->bias - layout->builtins_start >= layout->builtins_bytes;
}

/* Moves on to the caller. Code without a frame of its own counts as the function that called it. */
static __always_inline enum step javascript_leave_frame(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    struct stack_frame *next = &walk->at.next;
    const __u64 frame = next->fp - FRAME_LINK, depth = next->fp - next->sp;

    if (javascript_is_native(walk, next->ip))
        return STEP_END;
    if (depth > LARGEST_FRAME)
        return STEP_FAILED;
    frame_read(scratch, frame, FRAME_RETURN + 8, false);
    const __u64 context = frame_field(scratch, frame, FRAME_CONTEXT);
    const __u64 function = frame_field(scratch, frame, FRAME_FUNCTION);

    if (depth && context == 2ULL * walk->runtime.javascript.wasm_frame &&
        !language_holds(walk, next->ip))
        return STEP_END;
    *next = (struct stack_frame){.ip = frame_field(scratch, frame, FRAME_RETURN),
                                 .sp = next->fp + 16,
                                 .fp = frame_field(scratch, frame, FRAME_LINK)};
    next->ip &= ARCH_CODE_MASK;
    if (ARCH_HAS_LINK && javascript_is_native(walk, next->ip))
        next->sp += ARM64_ENTRY_SAVES;
    walk->at.javascript.function = function;
    /* Before V8 11, a regular expression's frame has a string and an index there. */
    return depth >= FRAME_LINK && (context & function & V8_TAG) && function >> 32 ? STEP_FUNCTION
                                                                                  : STEP_ON;
}

static __always_inline enum step javascript_advance(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;

    if (walk->at.next.stage == JAVASCRIPT_FRAME) {
        const enum step step = javascript_leave_frame(scratch);

        if (step != STEP_FUNCTION || walk->failed)
            return step;
    } else {
        v8_find_line(scratch);
        if (walk->at.next.stage != JAVASCRIPT_COUNTED)
            return STEP_ON;
    }
    walk->at.javascript.has_line = walk->at.next.stage == JAVASCRIPT_COUNTED;
    walk->at.next.stage = JAVASCRIPT_FRAME;
    javascript_identify(scratch);
    return language_excuse(walk, STEP_FUNCTION);
}

/* A function that has been compiled keeps its names and its position in its scope. */
__noinline int javascript_read_scope(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;
    const __u64 scope = walk->more[MORE_NAME] - V8_TAG;
    const __u64 first = walk->runtime.javascript.scope_first_variable;

    object_read(scratch, scope, SCOPE_POSITION + 8);
    const __u64 count = (__u32)v8_number(object_word(scratch, SCOPE_VARIABLES));
    __u64 position = object_word(scratch, SCOPE_POSITION);

    object_read(scratch,
                scope + 8 * (1 + first + count + (count > MOST_NAMED_VARIABLES ? 1 : count)),
                TAIL_POSITION + 8);
    walk->more[MORE_NAME] = object_word(scratch, 0);
    walk->more[MORE_INFERRED] = object_word(scratch, TAIL_INFERRED);
    /* A script's own code has no inferred name. */
    if (first == SCOPE_POSITION_INDEX)
        position = walk->more[MORE_INFERRED] & V8_TAG ? object_word(scratch, TAIL_POSITION)
                                                      : walk->more[MORE_INFERRED];
    walk->at.javascript.position = v8_number(position);
    return 0;
}

/* Returns 0 for a builtin. */
static __always_inline __u64 javascript_find_script(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const __u64 script = walk->at.javascript.script;
    const int type = v8_type(scratch, script);

    if (type == walk->runtime.javascript.script_type)
        return script;
    walk->key = 0; /* what was read for it was no script's number */
    return type == walk->runtime.javascript.debug_type
               ? memory_peek(scratch, script - V8_TAG + DEBUG_SCRIPT)
               : 0;
}

/* Once its line has been counted, the function is described again. */
static __always_inline enum step javascript_add_line(struct scratch *scratch, __u64 script)
{
    struct language_walk *walk = &scratch->language;
    const struct javascript_layout *layout = &walk->runtime.javascript;
    struct javascript_cursor *at = &walk->at.javascript;

    if (at->has_line) {
        const __s32 first = v8_number(
            memory_peek(scratch, script - V8_TAG + layout->script_name + FIRST_LINE_AFTER_NAME));

        if (at->line)
            text_add_line(scratch, at->line + first);
        else
            walk->key = 0;
        return STEP_FUNCTION;
    }
    enum v8_string_kind kind =
        v8_read_string(scratch, memory_peek(scratch, script - V8_TAG + layout->script_source));

    if (kind == V8_TWO_STRINGS) /* the parser has joined them in the first */
        kind = v8_read_string(scratch, walk->string.first);
    if (kind != V8_CHARACTERS) /* as while the collector keeps a large one in its place */
        walk->key = 0;
    if (kind != V8_CHARACTERS || at->position > walk->string.length)
        return STEP_FUNCTION;
    at->source = walk->string.text;
    at->width = walk->string.width;
    at->counted = at->position;
    at->source_key = keyed_mix(
        walk->hash + walk->string.length,
        memory_peek(scratch, script - V8_TAG + layout->script_line_ends + ID_AFTER_LINE_ENDS));
    if (!walk->failed)
        walk->at.next.stage = JAVASCRIPT_SEEKING;
    return STEP_ON;
}

static __always_inline enum step javascript_describe(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const struct javascript_layout *layout = &walk->runtime.javascript;

    memory_expect(scratch, v8_type_by_map(scratch, walk->more[MORE_MAP]) == layout->shared_type);
    const __u64 script = javascript_find_script(scratch);
    const bool has_scope = v8_type(scratch, walk->more[MORE_NAME]) == layout->scope_type;

    if (text_begin(scratch, script)) {
        text_add(scratch, TEXT_FILE, script, 0,
                 0); /* so that it has a file, if only a nameless one */
        v8_add_string(scratch, TEXT_FILE,
                      memory_peek(scratch, script - V8_TAG + layout->script_name));
    }
    if (has_scope)
        javascript_read_scope(scratch);
    v8_read_string(scratch, walk->more[MORE_NAME]);
    if (has_scope && !walk->string.length)
        v8_read_string(scratch, walk->more[MORE_NAME] = walk->more[MORE_INFERRED]);
    if (!walk->string.length)
        return has_scope && script ? javascript_add_line(scratch, script) : STEP_FUNCTION;
    v8_add_string(scratch, TEXT_NAME, walk->more[MORE_NAME]);
    return STEP_FUNCTION;
}

DEFINE_LANGUAGE(javascript)
