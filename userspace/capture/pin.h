/*
 * The directory in bpffs where a capture is kept between processes. It holds a capture only once
 * it is sealed with a layout's name, so one that was left half made or half removed counts as
 * empty.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DEFAULT_PIN "/sys/fs/bpf/aggprof"

typedef struct pin pin_t;

/* The first two lock it until it is closed, and fail at once if another process has. */
enum pin_access {
    PIN_CREATE,
    PIN_USE,
    PIN_LOOK
};

/* Without PIN_CREATE, a directory that does not exist is an empty pin. */
struct pin *pin_open(const char *path, enum pin_access access, GError **error);
void pin_close(struct pin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pin_t, pin_close)

const char *pin_path(const struct pin *pin);

/* Whether pin_open could make it, but without doing so. */
bool pin_is_possible(const char *path, GError **error);

enum pin_state {
    PIN_EMPTY,
    PIN_CURRENT,
    PIN_OTHER_LAYOUT /* another version of aggprof made it, and it can only be cleared */
};

enum pin_state pin_state(const struct pin *pin);
bool pin_seal(const struct pin *pin, GError **error);

/* Takes everything of any version out of it. With `remove`, the directory goes too. */
void pin_clear(const struct pin *pin, bool remove);

/* Its objects. The first two fail with errno set. */
bool pin_put(const struct pin *pin, const char *name, int fd);
int pin_get(const struct pin *pin, const char *name);
void pin_drop(const struct pin *pin, const char *name);
GPtrArray *pin_names(const struct pin *pin);
