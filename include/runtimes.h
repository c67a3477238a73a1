/*
 * Language runtimes. The indexing child describes a file that holds one, and the programs follow
 * that description to the language's own frames. A frame is the ID of its function's text.
 */
#pragma once

#include "rules.h"

#define RUNTIME_RECORDS 1024

enum language {
    LANGUAGE_NONE,
    LANGUAGE_PYTHON,
    LANGUAGE_PHP,
    LANGUAGE_RUBY,
    LANGUAGES
};

/* In all of these, fields are offsets in the runtime's own structures, unless they say otherwise.
 */
struct python_layout {
    __u16 runtime_interpreters, interpreter_next, interpreter_threads;
    __u16 thread_next, thread_id;
    __u16 thread_frame; /* the innermost frame; in 3.11 and 3.12, the C frame that holds it */
    __u16 cframe_frame, cframe_previous;
    __u16 frame_previous, frame_code;
    __u16 frame_entry; /* is_entry in 3.11, and then the owner */
    __u16 object_type, code_file, code_name;
    __u16 string_length, string_state;
    __u16 string_ascii; /* where an ASCII string's characters start */
    __u16 kind_bit;     /* the first of its kind in a string's state; two flags follow that */
};

struct php_layout {
    __u16 globals_frame;
    __u16 frame_function, frame_flags, frame_previous;
    __u16 function_name, function_class, function_file;
    __u16 class_name, string_length, string_text;
};

struct ruby_layout {
    __u16 frame_bytes;                /* the size of a control frame */
    __u16 string_embedded;            /* where a short string's bytes start */
    __u16 singleton_flag;             /* the mask, in a class's flags */
    __u16 class_path, class_attached; /* both 0 if these are the class's first variable */
    __u16 class_variables;            /* that variable is behind this pointer */
};

/* A file's runtime. Places in the file are given as the distance from its code's bias. */
struct runtime {
    __u64 id; /* the file's */
    __u8 language, major, minor;
    __u8 supported; /* else its layout is not known, and it gets only a placeholder */

    __u8 jit_is_shared; /* its JIT's memory is shared, which tells it from a regex library's */
    __u8 jit_slack;     /* the words that a JIT's frame may have beyond those of `jit_rule` */
    __u16 padding;
    struct unwind_rule jit_rule; /* RULE_NONE without a JIT */
    __u32 code_start, code_bytes;

    __u64 globals;   /* _PyRuntime, executor_globals, or Ruby's table of symbols */
    __u64 code_type; /* PyCode_Type */
    union {
        struct python_layout python;
        struct php_layout php;
        struct ruby_layout ruby;
        __u64 layout[5];
    };
};
_Static_assert(sizeof(struct runtime) == 96, "runtime has padding");

/* The value of a FRAME_LANGUAGE word has its language on top. It is odd if it stands for a text. */
#define FUNCTION_LANGUAGE_SHIFT 56

static inline __u64 function_id(enum language language, __u64 hash)
{
    return (__u64)language << FUNCTION_LANGUAGE_SHIFT | hash >> (64 - FUNCTION_LANGUAGE_SHIFT) | 1;
}

/* Stands for frames that could not be read. It has the version of a runtime that is not known. */
static inline __u64 function_placeholder(const struct runtime *runtime)
{
    return (__u64)runtime->language << FUNCTION_LANGUAGE_SHIFT |
           (runtime->supported ? 0 : runtime->major << 16 | runtime->minor << 8);
}

static inline int function_has_text(__u64 id)
{
    return (int)(id & 1);
}

/* What a native frame in a runtime's file is for. The numbers are stored. */
enum frame_role {
    ROLE_NONE,
    ROLE_RUNTIME,   /* it works for the language's function that called it */
    ROLE_COLLECTOR, /* of garbage */
    ROLE_COMPILER,
    FRAME_ROLES
};

enum text_role {
    TEXT_FILE,
    TEXT_CLASS,
    TEXT_SINGLETON, /* a class, if the function is its own and not its instances' */
    TEXT_NAME,
    TEXT_ROLES
};

#define TEXT_FILE_BYTES 504 /* a longer path loses its start */
#define TEXT_NAME_BYTES 248 /* a longer name loses its end */

/* A function's text is up to three parts. Each is this word, then bytes / 8 + 1 words of text. */
union text_part {
    struct {
        __u16 bytes;
        __u8 role;
        __u8 width; /* of a code point; 0 for bytes in the program's own encoding */
        __u8 shortened;
    };
    __u64 bits;
};
