/* What a walk of a language's frames keeps from step to step. It is part of the scratch space. */
#pragma once

#include "runtimes.h"
#include "stack.h"

#define OBJECT_WORDS 32
#define FRAMES_WORDS 64

enum language_phase {
    PHASE_UNKNOWN, /* nothing has been asked yet */
    PHASE_NONE,    /* the process is not known to have a runtime */
    PHASE_KNOWN,
    PHASE_DUE, /* the native walk has met the runtime */
    PHASE_WALKING,
    PHASE_MERGING,
    PHASE_DONE
};

enum step {
    STEP_ON, /* there is no function to add, but there may be more */
    STEP_FUNCTION,
    STEP_END,
    STEP_FAILED
};

/* All that a step starts from, so that it can be made again. */
struct language_cursor {
    __u64 frame;  /* the next; 0 while the thread's own state is being looked for */
    __u64 search; /* how far that has come; 0 before the hint has been tried */
    __u64 outer;  /* the language's own: what the search or the frames are within */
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
    __u64 cycle_check; /* an earlier frame, which must not come again */
    __u32 steps;

    /* What a step has found. A run is the frames of one call of the runtime's loop. */
    __u32 ends_run;
    __u64 anchor;   /* an address in that call's native frame; 0 to go by the marks in the rules */
    __u64 function; /* as the runtime knows it */
    __u64 more[3];  /* the language's own, for describing that function */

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
