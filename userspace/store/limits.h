/* How much a store may hold. It is kept in the store, so that every command goes by the same. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define LIMITS_FILE ".limits"

/* 0 is no limit. */
struct store_limits {
    int64_t size, age;
};

/* All zeros if none are recorded. Fails if the file cannot be read or understood. */
bool limits_load(int directory, struct store_limits *limits, GError **error);

/* The file's content. */
GBytes *limits_encode(struct store_limits limits);

/* In words. The caller frees it. */
char *limits_text(struct store_limits limits);
