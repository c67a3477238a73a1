/* Names a language's frame from the text that the kernel copied, as that language's tools would. */
#pragma once

#include "summary/dictionary.h"
#include "summary/snapshot.h"

/* `id` is the value of a FRAME_LANGUAGE word. */
struct frame function_frame(struct dictionary *dictionary, const struct snapshot *snapshot,
                            uint64_t id);
