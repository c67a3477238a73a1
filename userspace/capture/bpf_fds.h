/*
 * A capture's maps, programs and links, as descriptors by name. Once there is a pin, each
 * of them is kept there too, so that they outlive the process and another can take them up.
 */
#pragma once

#include "capture/pin.h"

struct bpf_fds;

struct bpf_fds *bpf_fds_new(void);
void bpf_fds_free(struct bpf_fds *fds);

/* Takes over `fd`, which may be -1 with errno set. Returns it, or -1 with errno set. */
int bpf_fds_put(struct bpf_fds *fds, const char *name, int fd);

/* -1 if there is none. */
int bpf_fds_get(const struct bpf_fds *fds, const char *name);

void bpf_fds_drop(struct bpf_fds *fds, const char *name);

/* The names that start with `prefix`. They last until they are dropped. */
GPtrArray *bpf_fds_names(const struct bpf_fds *fds, const char *prefix);

/* The pin must outlive `fds`. */
bool bpf_fds_pin(struct bpf_fds *fds, const struct pin *pin, GError **error);
bool bpf_fds_adopt(struct bpf_fds *fds, const struct pin *pin, GError **error);
