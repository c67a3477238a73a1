/*
 * The command that `record` runs. It is forked first and held before its exec, so that it inherits
 * nothing from the profiler, and its PID can be given to the programs.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

/* As timeout(1) has them. */
#define STATUS_OWN_FAILURE 125
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL 128

struct workload {
    pid_t pid;
    int gate; /* a socket: one byte lets it go on, and an errno comes back if exec fails */
    const char *name;
};

bool workload_fork(struct workload *workload, char **command, GError **error);

/* Lets it run. Fails if it cannot be run; workload_wait then has the status for that. */
bool workload_release(struct workload *workload, GError **error);

/* Passes on a signal that ends a recording, unless the terminal has sent it to both of us. */
void workload_forward(const struct workload *workload, const struct signalfd_siginfo *signal);

/* Its exit status, without reaping it; -1 while it runs. */
int workload_peek(const struct workload *workload);

/* Prints `error`, and returns the exit status: with a command to run, a failure has its own. */
int workload_report(bool has_command, const GError *error);

/* Waits for its end, passing signals on, and returns its exit status. One still held never runs. */
int workload_wait(struct workload *workload);
