/*
 * The record that the programs have of each process that runs generated code. For one that has
 * none, they wake the loop. Those of processes that have gone are dropped when room is needed.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct capture;

/* Gives a process a record. Returns whether it had none. */
bool process_record_note(struct capture *capture, uint64_t id);

/* Without a JIT map, the programs no longer keep the addresses of its generated code. */
void process_record_set_jit_map(struct capture *capture, uint64_t id, bool found);
