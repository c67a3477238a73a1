/*
 * Adds source lines, inlined frames and missing names to stored summaries. All of them are noted
 * first, so that each debug file is read once however long the range is.
 */
#pragma once

#include "summary/summary.h"

typedef struct sources sources_t;

/* Without `lines`, it only looks for missing names. */
struct sources *sources_new(bool lines);
void sources_free(struct sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sources_t, sources_free)

void sources_note(struct sources *sources, const struct summary *summary);

/* Reads the debug files. Says on standard error which files it found none for. */
void sources_look_up(struct sources *sources, const GPtrArray *directories);

void sources_apply(const struct sources *sources, struct summary *summary);
