/* The live view in a terminal: what it shows, and what its keys do. */
#pragma once

#include "report/report.h"

typedef struct screen screen_t;

/* Fails if the terminal cannot be used. It does not touch it before screen_show. */
struct screen *screen_new(GError **error);
void screen_free(struct screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(screen_t, screen_free)

/* Takes over the view, and draws. While it is paused, it keeps showing the one that it has. */
void screen_show(struct screen *screen, struct view *view);

void screen_resize(struct screen *screen);

/* Acts on the keys that are waiting. Returns false when it is time to leave. */
bool screen_take_keys(struct screen *screen);
