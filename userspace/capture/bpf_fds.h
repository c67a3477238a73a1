/*
 * A capture's maps, programs and links, as descriptors by name. A holding that has a pin keeps each
 * of them there too, so that they outlive the process and another can take them up.
 */
#pragma once

#include "capture/pin.h"

struct holding;

struct holding *holding_new(void);
void holding_free(struct holding *holding);

/* Takes over `fd`, which may be -1 with errno set. Returns it, or -1 with errno set. */
int holding_put(struct holding *holding, const char *name, int fd);

/* -1 if there is none. */
int holding_get(const struct holding *holding, const char *name);

void holding_drop(struct holding *holding, const char *name);

/* The names that start with `prefix`. They last until they are dropped. */
GPtrArray *holding_names(const struct holding *holding, const char *prefix);

/* The pin must outlive the holding. */
bool holding_pin(struct holding *holding, const struct pin *pin, GError **error);
bool holding_adopt(struct holding *holding, const struct pin *pin, GError **error);
