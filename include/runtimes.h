/*
 * Language runtimes. The indexing child describes a file that holds one, and the programs follow
 * that description to the language's own frames. A frame is the ID of its function's text.
 */
#pragma once

#include "rules.h"

#define RUNTIME_RECORDS 512

enum language {
    LANGUAGE_NONE,
    LANGUAGE_PYTHON,
    LANGUAGE_PHP,
    LANGUAGE_RUBY,
    LANGUAGE_JAVA,
    LANGUAGE_JAVASCRIPT,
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

/* HotSpot's static variables that the walk reads. Those from JAVA_TAIL on are for virtual threads.
 */
enum java_variable {
    JAVA_HEAPS,
    JAVA_LOW_BOUND,
    JAVA_HIGH_BOUND,
    JAVA_CALL_STUB,   /* where Java returns to when native code has called it */
    JAVA_INTERPRETER, /* the queue that has its code */
    JAVA_TAIL,        /* this and the next four hold the offsets of fields of Java objects */
    JAVA_CHUNK_PARENT,

    JAVA_CHUNK_SP,
    JAVA_CHUNK_BOTTOM,
    JAVA_CHUNK_STACK,
    JAVA_OOPS_ARE_NARROW,
    JAVA_OOP_BASE,
    JAVA_OOP_SHIFT,
    JAVA_ENTRY_RETURN, /* where a continuation returns to */
    JAVA_VARIABLES
};

/* A field that holds an address before 23 holds an offset from then on. */
struct java_layout {
    __s32 variables[JAVA_VARIABLES]; /* from the runtime's `globals`; 0 for one that it lacks */
    __u16 array_data, heap_memory, heap_segments, heap_shift, space_low, space_high;
    __u16 block_bytes, block_used;
    __u16 blob_name, blob_size, blob_header_size, blob_frame_complete, blob_frame_size, blob_code;
    __u16 blob_mutable, nmethod_immutable; /* from 23: its data that lies elsewhere */
    __u16 nmethod_bytes, nmethod_method, nmethod_id, nmethod_deoptimize, nmethod_original_ip;
    __u16 nmethod_places, nmethod_places_end, nmethod_scopes, nmethod_metadata;
    __u16 method_constant, constant_pool, constant_name;
    __u16 pool_bytes, pool_class, pool_source, class_source; /* one of the last two is 0 */
    __u16 class_name, symbol_length, symbol_text;
    __u16 entry_bytes; /* of a continuation's entry on the stack */
};

struct javascript_layout {
    __u32 builtins_start, builtins_bytes; /* as `code_start` is */
    __u16 function_shared, shared_name, shared_script, shared_flags;
    __u16 script_source, script_name, script_line_ends;
    __u16 scope_first_variable; /* an index */
    __u16 shared_type, script_type, scope_type, debug_type;
    __u16 wasm_frame;
};

/* A file's runtime. Places in the file are given as the distance from its code's bias. */
struct runtime {
    __u64 id; /* the file's */
    __u8 language, major, minor;
    __u8 supported; /* else its layout is not known, and it gets only a placeholder */

    __u8 jit_is_shared; /* its JIT's memory is shared, which tells it from a regex library's */
    __u8 jit_slack;     /* the words that a JIT's frame may have beyond those of `jit_rule` */
    __u8 on_stack;      /* its functions' frames are on the native stack, in place of a loop's */
    __u8 padding;
    struct unwind_rule jit_rule; /* RULE_UNSURE without a JIT */
    __u32 code_start, code_bytes;

    __u64 globals;   /* _PyRuntime, executor_globals, Ruby's symbols or gHotSpotVMStructs */
    __u64 code_type; /* PyCode_Type */
    union {
        struct python_layout python;
        struct php_layout php;
        struct ruby_layout ruby;
        struct java_layout java;
        struct javascript_layout javascript;
        __u64 layout[16];
    };
};
_Static_assert(sizeof(struct runtime) == 184, "runtime has padding");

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
    TEXT_LINE, /* a word: the one on which a function without a name starts */
    TEXT_ROLES
};

#define TEXT_FILE_BYTES 504 /* a longer path loses its start */
#define TEXT_NAME_BYTES 248 /* a longer name loses its end */

/*
 * A function's text is in parts, and those of one role follow on from each other. Each is this
 * word, then bytes / 8 + 1 words of text.
 */
union text_part {
    struct {
        __u16 bytes;
        __u8 role;
        __u8 width; /* of a code point; 0 for bytes in the program's own encoding */
        __u8 shortened;
    };
    __u64 bits;
};
