/*
 * CRuby. A thread-local variable holds the thread's execution context. Its symbol is hidden, so it
 * is found by what it points to. The offsets here are the same in every version that is supported.
 */
#include "unwind/runtimes/hints.h"
#include "unwind/runtimes/language.h"

#define THREAD_LOCAL_BYTES 16384 /* that are searched, down from the thread pointer */
#define CONTEXT_STACK 0
#define CONTEXT_STACK_WORDS 8
#define CONTEXT_FRAME 16
#define LEAST_STACK_WORDS 256
#define MOST_STACK_WORDS (1 << 28)

#define FRAME_PC 0
#define FRAME_ISEQ 16
#define FRAME_ENVIRONMENT 32
/* An environment pointer is at the last of these three words. */
#define ENVIRONMENT_METHOD 0
#define ENVIRONMENT_OUTER 8
#define ENVIRONMENT_FLAGS 16
#define MOST_NESTED_BLOCKS 16

#define FLAG_LOCAL 0x2
#define FLAG_FINISH 0x20 /* the loop was entered for this frame */
#define FLAG_NATIVE 0x80
#define MAGIC_MASK 0x7fff0001
#define MAGIC_CFUNC 0x55550001
#define MAGIC_DUMMY 0x79990001

#define ISEQ_BODY 16
#define BODY_LOCATION 64
#define LOCATION_PATH 0
#define LOCATION_LABEL 16
#define SVAR_METHOD 8
#define METHOD_DEFINITION 16
#define METHOD_OWNER 32
#define DEFINITION_ID 32

#define TYPE_MASK 0x1f
#define TYPE_CLASS 2
#define TYPE_MODULE 3
#define TYPE_STRING 5
#define TYPE_ARRAY 7
#define INTERNAL_MASK 0xf01f
#define INTERNAL_SVAR 0x201a
#define INTERNAL_METHOD 0x601a
#define INTERNAL_ISEQ 0x701a

#define OBJECT_LENGTH 16
#define STRING_POINTER 24
#define STRING_NOT_EMBEDDED 0x2000
#define STRING_INTERNED 0x20000000
#define ARRAY_EMBEDDED 0x2000
#define ARRAY_POINTER 32

/* In 3.1, a class's variables are in a hash table, whose entries are a hash, a key and a value. */
#define EXTENSION_TABLE 8
#define TABLE_ENTRIES 48
#define ID_SCOPE 0xe

#define SYMBOLS_IDS 16
#define IDS_IN_A_BLOCK 512
#define LEAST_SCOPED_ID                                                      \
    1024 /* below this, an ID is an operator's, and is its own serial number \
          */
#define ID_SCOPE_BITS 4

enum {
    MORE_ENVIRONMENT,
    MORE_METHOD, /* of a C function's frame; else 0 */
};

static __always_inline bool ruby_is_pointer(__u64 value)
{
    return value > 0xffff && !(value & 7);
}

/* Starts on a context's frames, if that is what it is. */
static __always_inline bool ruby_try_context(struct scratch *scratch, __u64 context)
{
    struct language_walk *walk = &scratch->language;

    object_read(scratch, context, CONTEXT_FRAME + 8);
    const __u64 stack = object_word(scratch, CONTEXT_STACK);
    const __u64 words = object_word(scratch, CONTEXT_STACK_WORDS);
    const __u64 frame = object_word(scratch, CONTEXT_FRAME), end = stack + 8 * words;

    if (walk->failed || !ruby_is_pointer(stack) || words < LEAST_STACK_WORDS ||
        words > MOST_STACK_WORDS || frame - stack >= end - stack ||
        (end - frame) % walk->runtime.ruby.frame_bytes)
        return false;
    walk->at.frame = frame;
    walk->at.outer = end;
    return true;
}

/* One word in each step. Its place is the same in all of a process's threads. */
static __always_inline enum step ruby_search(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const __u64 hint = walk->at.search ? 0 : hint_get(scratch, HINT_THREAD, 0);

    if (!hint && (walk->brief || walk->at.search >= THREAD_LOCAL_BYTES))
        return STEP_END;
    walk->at.search += 8;
    const __u64 context =
        memory_word(scratch, walk->thread_pointer + ARCH_LOCALS_SIGN * (hint ?: walk->at.search));

    if (walk->failed) {
        walk->failed = false;
        return STEP_END;
    }
    const bool found = ruby_is_pointer(context) && ruby_try_context(scratch, context);

    walk->failed = false;
    if (found && !hint) {
        hint_put(scratch, HINT_THREAD, 0, walk->at.search, 0);
        walk->is_new = true;
    }
    return found || !hint ? STEP_ON : STEP_END;
}

static __always_inline enum step ruby_advance(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;

    if (!walk->at.frame)
        return ruby_search(scratch);
    if (walk->at.frame >= walk->at.outer)
        return STEP_END;
    const __u64 frame = walk->at.frame;

    frame_read(scratch, frame, FRAME_ENVIRONMENT + 8, false);
    const __u64 iseq =
        frame_field(scratch, frame, FRAME_PC) ? frame_field(scratch, frame, FRAME_ISEQ) : 0;

    walk->at.frame += walk->runtime.ruby.frame_bytes;
    walk->more[MORE_ENVIRONMENT] = frame_field(scratch, frame, FRAME_ENVIRONMENT);
    object_read(scratch, walk->more[MORE_ENVIRONMENT] - ENVIRONMENT_FLAGS, ENVIRONMENT_FLAGS + 8);
    const __u64 flags = object_word(scratch, ENVIRONMENT_FLAGS);

    memory_expect(scratch, flags & 1);
    if ((flags & MAGIC_MASK) == MAGIC_CFUNC) {
        walk->function = walk->more[MORE_METHOD] = object_word(scratch, ENVIRONMENT_METHOD);
        return STEP_FUNCTION;
    }
    if (!iseq || (flags & FLAG_NATIVE) || (flags & MAGIC_MASK) == MAGIC_DUMMY)
        return STEP_ON;
    walk->function = iseq;
    walk->more[MORE_METHOD] = 0;
    walk->ends_run = flags & FLAG_FINISH;
    return STEP_FUNCTION;
}

/* Of the string that has just been read. */
static __always_inline void ruby_add_read_string(struct scratch *scratch, enum text_role role,
                                                 __u64 string)
{
    const struct ruby_layout *layout = &scratch->language.runtime.ruby;
    const __u64 flags = object_word(scratch, 0);
    __u64 text = object_word(scratch, STRING_POINTER), length = object_word(scratch, OBJECT_LENGTH);

    memory_expect(scratch, (flags & TYPE_MASK) == TYPE_STRING);
    if (!(flags & STRING_NOT_EMBEDDED)) {
        text = string + layout->string_embedded;
        if (layout->string_embedded == OBJECT_LENGTH)
            length = flags >> 14 & 0x1f;
    }
    text_add(scratch, role, text, length, 0);
}

static __always_inline void ruby_add_string(struct scratch *scratch, enum text_role role,
                                            __u64 string)
{
    text_read_string(scratch, role, string, STRING_POINTER + 8);
    ruby_add_read_string(scratch, role, string);
}

__noinline __u64 ruby_element(struct scratch *scratch, __u64 array, __u64 index)
{
    if (!scratch)
        return 0;
    object_read(scratch, array, ARRAY_POINTER + 8);
    const __u64 flags = object_word(scratch, 0);
    const bool embedded = flags & ARRAY_EMBEDDED;

    memory_expect(
        scratch, (flags & TYPE_MASK) == TYPE_ARRAY &&
                     index < (embedded ? flags >> 15 & 0x7f : object_word(scratch, OBJECT_LENGTH)));
    return memory_word(scratch,
                       (embedded ? array + OBJECT_LENGTH : object_word(scratch, ARRAY_POINTER)) +
                           8 * index);
}

/* The name of the class that has just been read, or what a singleton class belongs to; or 0. */
__noinline __u64 ruby_class_link(struct scratch *scratch, __u64 class, __u32 singleton)
{
    if (!scratch)
        return 0;
    const struct runtime *runtime = &scratch->language.runtime;

    if (runtime->ruby.class_path)
        return memory_word(
            scratch, class + (singleton ? runtime->ruby.class_attached : runtime->ruby.class_path));
    const __u64 variables = memory_word(scratch, class + runtime->ruby.class_variables);

    if (!variables || runtime->minor > 1)
        return variables ? memory_word(scratch, variables) : 0;
    const __u64 table = memory_word(scratch, variables + EXTENSION_TABLE);

    if (!table)
        return 0;
    object_read(scratch, memory_word(scratch, table + TABLE_ENTRIES), 3 * 8);
    return object_word(scratch, 8) & ID_SCOPE ? 0 : object_word(scratch, 16);
}

/* An anonymous class, and an ordinary object's singleton class, add nothing. */
static __always_inline void ruby_add_class(struct scratch *scratch, __u64 class)
{
    const __u64 mask = scratch->language.runtime.ruby.singleton_flag;
    const bool singleton =
        (memory_word(scratch, class) & (TYPE_MASK | mask)) == (TYPE_CLASS | mask);

    if (singleton) {
        class = ruby_class_link(scratch, class, true);
        const __u64 flags = ruby_is_pointer(class) ? memory_word(scratch, class) : 0;

        if ((flags & (TYPE_MASK | mask)) != TYPE_CLASS && (flags & TYPE_MASK) != TYPE_MODULE)
            return;
    }
    const __u64 name = ruby_class_link(scratch, class, false);

    if (!ruby_is_pointer(name))
        return;
    text_read_string(scratch, TEXT_CLASS, name, STRING_POINTER + 8);
    if ((object_word(scratch, 0) & (TYPE_MASK | STRING_INTERNED)) ==
        (TYPE_STRING | STRING_INTERNED))
        ruby_add_read_string(scratch, singleton ? TEXT_SINGLETON : TEXT_CLASS, name);
}

/* The method whose code, or one of whose blocks, runs in an environment; or 0. */
__noinline __u64 ruby_method(struct scratch *scratch, __u64 environment)
{
    if (!scratch)
        return 0;
#pragma nounroll
    for (int depth = 0; depth < MOST_NESTED_BLOCKS; depth++) {
        object_read(scratch, environment - ENVIRONMENT_FLAGS, ENVIRONMENT_FLAGS + 8);
        if (scratch->language.failed || (object_word(scratch, ENVIRONMENT_FLAGS) & FLAG_LOCAL))
            break;
        environment = object_word(scratch, ENVIRONMENT_OUTER) & ~3ULL;
    }
    const __u64 held = object_word(scratch, ENVIRONMENT_METHOD);

    if (!(object_word(scratch, ENVIRONMENT_FLAGS) & FLAG_LOCAL) || !ruby_is_pointer(held))
        return 0;
    object_read(scratch, held, SVAR_METHOD + 8);
    return (object_word(scratch, 0) & INTERNAL_MASK) == INTERNAL_SVAR
               ? object_word(scratch, SVAR_METHOD)
               : held;
}

/* A C function has no file, and its name is in the table of symbols. */
static __always_inline __u64 ruby_begin_builtin(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;

    text_begin(scratch, 0);
    object_read(scratch, walk->function, METHOD_DEFINITION + 8);
    memory_expect(scratch, (object_word(scratch, 0) & INTERNAL_MASK) == INTERNAL_METHOD);
    const __u64 id = memory_word(scratch, object_word(scratch, METHOD_DEFINITION) + DEFINITION_ID);
    const __u64 serial = id < LEAST_SCOPED_ID ? id : id >> ID_SCOPE_BITS;
    const __u64 ids = memory_word(scratch, walk->bias + walk->runtime.globals + SYMBOLS_IDS);

    return ruby_element(scratch, ruby_element(scratch, ids, serial / IDS_IN_A_BLOCK),
                        serial % IDS_IN_A_BLOCK * 2);
}

/* Returns its label. Its path is a string, or an array of that and the real path. */
static __always_inline __u64 ruby_begin_iseq(struct scratch *scratch)
{
    object_read(scratch, scratch->language.function, ISEQ_BODY + 8);
    memory_expect(scratch, (object_word(scratch, 0) & INTERNAL_MASK) == INTERNAL_ISEQ);
    object_read(scratch, object_word(scratch, ISEQ_BODY) + BODY_LOCATION, LOCATION_LABEL + 8);
    const __u64 label = object_word(scratch, LOCATION_LABEL);
    const __u64 path = object_word(scratch, LOCATION_PATH);

    memory_expect(scratch, path);
    if (text_begin(scratch, path))
        ruby_add_string(scratch, TEXT_FILE,
                        (memory_word(scratch, path) & TYPE_MASK) == TYPE_ARRAY
                            ? ruby_element(scratch, path, 0)
                            : path);
    return label;
}

static __always_inline enum step ruby_describe(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;

    ruby_add_string(scratch, TEXT_NAME,
                    walk->more[MORE_METHOD] ? ruby_begin_builtin(scratch)
                                            : ruby_begin_iseq(scratch));
    const __u64 method =
        walk->more[MORE_METHOD] ?: ruby_method(scratch, walk->more[MORE_ENVIRONMENT]);

    if (!ruby_is_pointer(method))
        return STEP_FUNCTION;
    object_read(scratch, method, METHOD_OWNER + 8);
    if ((object_word(scratch, 0) & INTERNAL_MASK) == INTERNAL_METHOD)
        ruby_add_class(scratch, object_word(scratch, METHOD_OWNER));
    return STEP_FUNCTION;
}

DEFINE_LANGUAGE(ruby)
