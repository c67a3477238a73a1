/* The code of the BPF programs that are loaded, ours and others', so that samples can be named. */
#pragma once

#include "control.h"

#include <glib.h>

/*
 * Runs the iterator `program`, and returns an array of struct bpf_function, by address. Addresses
 * get reused, so a function that came after the side's window started has an empty name.
 */
GArray *bpf_functions_list(int program, const struct side *side);
