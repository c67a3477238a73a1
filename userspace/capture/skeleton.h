/*
 * The programs and maps before and as they are loaded. Loading must not make libbpf look through
 * the BTF of the kernel's modules, which takes CAP_SYS_ADMIN, and which it does for each type or
 * function that the kernel itself lacks.
 */
#pragma once

#include "control.h"
#include "events/request.h"
#include "programs.skel.h"

enum {
    SKELETON_SECTIONS = 6
};

typedef struct skeleton {
    struct programs *programs;
    const struct request *request;
    struct settings settings; /* the programs get these as they are loaded */
    bool logs; /* libbpf is to load each program itself, and so gets the verifier's log */

    /* The rest is skeleton.c's own. */
    struct btf *kernel_btf;
    GHashTable *verifying; /* by program */
    GHashTable *fds;       /* the same, of those that are done */
    int handlers[SKELETON_SECTIONS];
} skeleton_t;

/* NULL with errno set. libbpf's handlers are global, so only one can be open at a time. */
struct skeleton *skeleton_open(const struct request *request);
void skeleton_close(struct skeleton *skeleton);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(skeleton_t, skeleton_close)

/* Returns 0 or a negative errno. */
int skeleton_load(struct skeleton *skeleton);

/* Of a program that has been loaded. It lasts as long as the skeleton. */
int skeleton_program_fd(const struct skeleton *skeleton, const struct bpf_program *program);
