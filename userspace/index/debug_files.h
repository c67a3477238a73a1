/* Finds the file that knows most about a build ID: on this machine, or else from debuginfod. */
#pragma once

#include "index/debug_lookup.h"

struct finder;

/* `directories` are searched first, and must outlive the finder. */
struct finder *finder_new(const GPtrArray *directories);
void finder_free(struct finder *finder);

/* `inquiry.path` is where the file was when it ran. NULL if nothing has its build ID. */
struct answer *finder_ask(struct finder *finder, struct inquiry inquiry);

/* Why debuginfod could not be asked, or NULL. */
const char *finder_trouble(const struct finder *finder);
