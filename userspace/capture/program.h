/* The few ways in which a loaded program is used. */
#pragma once

#include "capture/bpf_fds.h"

#include <linux/bpf.h>
#include <stdint.h>

/* `fds` gets the link. A program of -1 is left out. */
bool program_attach(struct bpf_fds *fds, int program, const char *tracepoint, GError **error);

/* Runs an iterator to its end, and returns what it wrote; NULL with errno set. */
GByteArray *program_iterate(int program);

bool program_visit_tasks(int program, GError **error);

/* Runs a raw_tp program now: here, or on one CPU. Returns its result, or a negative errno. */
int program_run(int program, uint64_t first, uint64_t second, uint64_t third);
int program_run_on(uint32_t cpu, int program, uint64_t argument);

/* The kernel's own statistics of it. */
struct bpf_prog_info program_info(int program);
