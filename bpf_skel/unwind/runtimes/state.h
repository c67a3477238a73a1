/* What a walk of a language's frames keeps from step to step. It is part of the scratch space. */
#pragma once

#include "runtimes.h"
#include "stack.h"

#define OBJECT_WORDS 64
#define FRAMES_WORDS 64
#define V8_PENDING_STRINGS 12

enum language_phase {
    PHASE_UNKNOWN, /* nothing has been asked yet */
    PHASE_NONE,    /* the process is not known to have a runtime */
    PHASE_WANTED,  /* it runs generated code, so one is to be looked for */
    PHASE_KNOWN,
    PHASE_DUE, /* the native walk has met the runtime */
    PHASE_WALKING,
    PHASE_MERGING,
    PHASE_DONE /* for a runtime on the stack, until the native walk meets its code again */
};

enum step {
    STEP_ON, /* there is no function to add, but there may be more */
    STEP_FUNCTION,
    STEP_UNNAMED, /* a function whose text could not be read, though its callers can be */
    STEP_END,
    STEP_FAILED
};

struct java_cursor {
    __u64 low, high;               /* the code cache's bounds */
    __u64 block, segment;          /* how far the search for the frame's code has come */
    __u32 shift;                   /* the size of a segment */
    __u32 scope;                   /* the next of those that are inlined there */
    __u64 after_java;              /* the frame before was a method's */
    __u64 chunk, chunk_end, entry; /* for a virtual thread's frames that are in the heap */
};

/* A HotSpot CodeBlob. From `method` on it is only for a compiled method. */
struct java_code {
    __u64 start, name;
    __u32 frame_bytes, frame_complete, check, id;
    __u64 method, places, places_end, scopes, metadata, deoptimize, original_ip;
};

struct javascript_cursor {
    __u64 function, script, script_id;
    __u64 source, source_key; /* its script's characters, while its line is being counted */
    __u32 width, position, counted, line;
    __u64 has_line; /* the count has ended */
};

/* Either characters, or two more strings. */
struct v8_string {
    __u64 text, first, second;
    __u32 length, width;
    __u64 count, pending[V8_PENDING_STRINGS]; /* the rest of a string that is being added */
};

/* A frame of a runtime that is on the native stack. */
struct stack_frame {
    __u64 ip, sp, fp;
    __u32 exact; /* it was interrupted, so it may be half made */
    __u32 stage; /* the language's own */
};

/* All that a step starts from, so that it can be made again. */
struct language_cursor {
    __u64 frame;  /* the next; 0 while the thread's own state is being looked for */
    __u64 search; /* how far that has come; 0 before the hint has been tried */
    __u64 outer;  /* the language's own: what the search or the frames are within */

    /* A runtime on the stack has these instead. */
    struct stack_frame next;
    union {
        struct java_cursor java;
        struct javascript_cursor javascript;
    };
};

struct language_walk {
    enum language_phase phase;
    __u32 brief;  /* it only makes a hash, for a wait's place */
    __u32 is_new; /* it found out what a brief walk would not have known */
    __u32 failed; /* a read or a check, in this step */
    __u32 reads;  /* in this step, if they come from a replay */
    __u32 is_leader;
    __u64 process; /* a key for its process, which changes at each exec */
    __u64 bias, thread_pointer;
    struct runtime runtime;

    struct language_cursor at;
    __u64 cycle_check;        /* an earlier frame, which must not come again */
    __u32 steps, line_steps;  /* for the whole stack */
    struct stack_frame entry; /* the innermost one of a runtime on the stack */
    __u64 declined;           /* an address of generated code that is not the runtime's to read */
    __u64 hint_more;          /* of the hint that was found last */
    __u64 word;               /* read last by memory_peek */

    /* What a step has found. A run is the frames of one call of the runtime's loop. */
    __u32 ends_run;
    __u64 anchor;   /* an address in that call's native frame; 0 to go by the marks in the rules */
    __u64 function; /* as the runtime knows it */
    __u64 more[3];  /* the language's own, for describing that function */
    __u64 key;      /* if not 0, no other function of the process ever has it */
    __u64 key_more; /* the language's own, to be remembered with the key */
    __u32 recalled; /* the hash is known by the key, and the window has the text */
    union {
        struct java_code code;
        struct v8_string string;
    };

    __u64 hash;       /* of the text so far */
    __u32 text_words; /* which are in the scratch's words, after the stack */
    __u32 file_words; /* the text starts with the file, which the next function may share */
    __u64 file, file_hash;
    __u64 place;

    __u64 object_at, object_bytes, object[OBJECT_WORDS]; /* the start of the one read last */
    __u64 frames_at, frames_bytes, frames[FRAMES_WORDS]; /* frames mostly lie side by side */

    /* Each run is a word with its length and anchor, and then its functions. */
    __u32 functions, length, run, run_end;
    __u32 optional; /* there is only a placeholder, for where a loop turns up */
    __u64 words[STACK_FRAMES + STACK_FRAMES / 4];
};

#define RUN_WORD (1ULL << 63)
#define RUN_LENGTH_SHIFT 48
#define RUN_ANCHOR_MASK ((1ULL << RUN_LENGTH_SHIFT) - 1)
