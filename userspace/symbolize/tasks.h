/* Turns the labels of a snapshot's rows into tasks of a dictionary, with all of their names. */
#pragma once

#include "summary/summary.h"
#include "symbolize/containers.h"
#include "symbolize/namer.h"

struct task_namer {
    struct dictionary *dictionary;
    const struct snapshot *snapshot;
    struct namer *namer;
    const struct containers *containers;
};

/* Returns the task's index. */
uint32_t tasks_add(const struct task_namer *tasks, const struct labels *labels);

/* Adds the snapshot's figures of `usage` to the window's gauges. */
void tasks_add_usage(const struct task_namer *tasks, struct window *window);
