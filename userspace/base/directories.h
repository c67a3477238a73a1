/* Opens and lists directories, in ways that other users and other writers cannot upset. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * Opens a directory, after making it unless `mode` is 0. Another user's link on the way could lead
 * root anywhere, so it is not followed. Returns -1 with errno set.
 */
int directory_open(const char *path, mode_t mode);

/* The same, and it proves that a file can be created there. */
int directory_open_writable(const char *path, mode_t mode);

/* False once it has been moved, removed or mounted over. */
bool directory_is_at(int directory, const char *path);

/* What an errno from opening one means. */
const char *directory_problem(int cause);

/* The process that holds flock on it, found without taking the lock; or 0. */
int directory_locker(int directory);

/* The path itself, or else its nearest ancestor that exists. The caller frees it. */
char *path_nearest_existing(const char *path);

struct directory_entry {
    unsigned char type; /* a DT_ value */
    char name[];
};

/*
 * Its entries but for . and .., sorted by name; NULL with errno set. On a local file system they
 * are those of one moment.
 */
GPtrArray *directory_list(int directory);
