/* Replaces and ends a pinned capture, without losing what it has counted. */
#pragma once

#include "collector/loop.h"

/* What the user has said of the capture that they want. */
struct pinned_target {
    struct request *request;
    bool has_options; /* if not, whichever capture `start` made will do */
    bool has_window;
};

/* Whether the pin's capture is the one wanted. Fails if it cannot be looked at. */
bool pinned_fits(const struct pin *pin, struct pinned_target target, bool *fits, GError **error);

/*
 * Clears the pin unless its capture fits. That ends the old capture, so the new one is tried
 * first: if it does not work, the old one counts on. The old one's last window goes to `sink`.
 */
bool pinned_end_unless_fits(const struct pin *pin, struct pinned_target target,
                            const struct cache_options *cache, struct sink sink, GError **error);

/* Writes the last window, and clears the pin. If the sink fails, the capture goes on. */
bool pinned_end(const struct pin *pin, const struct cache_options *cache, struct sink sink,
                GError **error);
