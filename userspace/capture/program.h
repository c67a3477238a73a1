/* The few ways in which a loaded program is used. */
#pragma once

#include <bpf/libbpf.h>
#include <glib.h>

/* To the hook that its section names. One that was not loaded is left alone. */
bool program_attach(const struct bpf_program *program, struct bpf_link **link, GError **error);

/* Runs an attached task iterator over every task. */
bool program_visit_tasks(const struct bpf_link *link, GError **error);

/* Runs a raw_tp program here and now. Returns its result, or a negative errno. */
int program_run(int program, uint64_t first, uint64_t second, uint64_t third);

/* How often the kernel has not run it, as BPF code was already running on that CPU. */
uint64_t program_skipped_runs(const struct bpf_program *program);
