/* What a process that takes up a pinned capture must be told. It is kept in a map of its own. */
#pragma once

#include "events/request.h"

struct description {
    struct settings settings;
    GPtrArray *events;
    uint64_t fingerprint; /* of its request */
    bool by_hand;         /* `start` made it */
    bool unattended;
    int64_t window; /* that its tables were sized for */
    char *scope;    /* as request_scope gives it */
};

/* Returns a map's descriptor, or -1 with errno set. */
int description_store(const struct description *description);

bool description_load(int map, struct description *description);

/* Changes with the programs, their maps and the description. The caller frees it. */
char *description_layout(void);
