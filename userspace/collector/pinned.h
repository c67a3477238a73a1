/* What the commands that work on a pinned capture share. */
#pragma once

#include "capture/capture.h"
#include "collector/loop.h"
#include "collector/writer.h"

#define UNATTENDED_FREQUENCY 49
#define DEFAULT_INTERVAL (5 * MINUTE)

/* As loop_prepare, for a capture that is left running. `window` is the default. */
bool pinned_prepare(struct arguments *arguments, int64_t window, GError **error);

/*
 * Clears the pin unless it holds the capture that the arguments ask for. With no capture options,
 * they ask for whichever `start` made. A last window is kept if it can be read.
 */
bool pinned_make_way(struct arguments *arguments, const struct pin *pin, struct writer *writer,
                     GError **error);

/* Keeps the last window, and clears the pin. If that window cannot be kept, the capture goes on. */
bool pinned_end(struct arguments *arguments, const struct pin *pin, struct writer *writer,
                GError **error);

static inline const char *pinned_path(const struct arguments *arguments)
{
    return arguments->pin ? arguments->pin : DEFAULT_PIN;
}
