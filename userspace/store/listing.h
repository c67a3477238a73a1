/* The files in a store's directory that have a store's names, oldest first. */
#pragma once

#include "store/filename.h"

#define STORE_FILE_MODE 0640

struct stored_file {
    struct span span;
    int64_t size;
    char name[];
};

struct shelf {
    GQueue files; /* of struct stored_file */
    int64_t size;
};

/* Replaces what it held. */
void shelf_list(struct shelf *shelf, int directory);
void shelf_clear(struct shelf *shelf);

/* Returns false unless `name` is a store's name. */
bool shelf_add(struct shelf *shelf, const char *name, int64_t size);

/* Opens a file without following a link or waiting on a pipe. Returns -1 with errno set. */
int shelf_open(int directory, const struct stored_file *file);
