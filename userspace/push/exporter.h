/* Sends a store's new windows by a protocol, and remembers each request that is dealt with. */
#pragma once

#include "push/progress.h"
#include "push/protocol.h"
#include "store/reader.h"

/* Says what went wrong, and returns whether nothing did. A negative delay means the default. */
bool exporter_run(const struct protocol *protocol, struct http *http, struct reader *reader,
                  struct progress *progress, int64_t max_delay);
