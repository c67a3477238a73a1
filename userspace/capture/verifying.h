/*
 * Loads programs side by side. Verifying them is most of the time that a start takes, and libbpf
 * would have the kernel do one after the other.
 */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <glib.h>

struct verifying;

/*
 * For a program that libbpf is about to load with these options: starts to load it in a thread, and
 * leaves libbpf an empty one. Returns NULL, having changed nothing, if there can be no thread.
 */
struct verifying *verifying_start(struct bpf_program *program, struct bpf_prog_load_opts *options);

/* Waits, frees it, and returns the descriptor of the program; or a negative errno. */
int verifying_finish(struct verifying *verifying);
