/* Opens and maps a sampled file and its debug files. This takes privileges, and parses nothing. */
#pragma once

#include "elf/binary.h"
#include "summary/sampled_file.h"

#include <sys/stat.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define DEBUG_CANDIDATES 8

struct opened {
    int fd;
    struct stat status;
    struct image image;
};

/* Returns false unless it finds the very file that the kernel saw. */
bool locate_file(const struct sampled_file *sampled, const struct file_matcher *matcher,
                 struct opened *out);

/* Returns false unless the process has a map that is its own: see docs/stacks.md. */
bool locate_jit_map(const struct sampled_file *sampled, struct opened *out);

/* Any regular file, in a private copy that may be written to. */
bool locate_path(const char *path, struct opened *out);

/* Fills in up to DEBUG_CANDIDATES files that may be its debug file, and returns how many. */
int locate_debug_files(const struct sampled_file *sampled, const struct opened *file,
                       const struct debug_link *debug_link, struct opened *out);

/* Whether it still has the size and time that it had when it was opened. Works in the sandbox. */
bool opened_is_unchanged(const struct opened *opened);
