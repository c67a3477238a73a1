/* The files in a store's directory that have a store's names, oldest first. */
#pragma once

#include "store/filename.h"

#define STORE_FILE_MODE 0640

struct stored_file {
    struct span span;
    int64_t size;
    char name[];
};

struct listing {
    GQueue files; /* of struct stored_file */
    int64_t size;
};

/* Replaces what it held. */
void listing_list(struct listing *listing, int directory);
void listing_clear(struct listing *listing);

/* Returns false unless `name` is a store's name. */
bool listing_add(struct listing *listing, const char *name, int64_t size);

/* Opens a file without following a link or waiting on a pipe. Returns -1 with errno set. */
int listing_open(int directory, const struct stored_file *file);
