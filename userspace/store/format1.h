/* Reads format 1. That is frozen, and so is this: it shares no decoding with later formats. */
#pragma once

#include "store/segment.h"

/*
 * `body` is what follows the header, and is not trusted. Without `stacks` it may leave those out.
 * `understood` is cleared if the file has anything that this version does not know.
 */
struct summary *format1_decode(GBytes *body, bool stacks, bool *understood, GError **error);
