/*
 * The files that the programs need not ring the bell for, and their unwind tables. Tables take
 * memory as they are loaded, within what --max-memory leaves, and give it back when they go unused.
 */
#pragma once

#include "capture/capture.h"
#include "rules.h"

struct known;

/* Finds the tables that are loaded already. */
struct known *known_open(struct capture *capture, GError **error);

/* The memory that tables may take. */
void known_set_room(struct capture *capture, uint64_t room);

void known_free(struct known *known);

/* Notes that a file is in use. Returns whether it was new to the programs. */
bool capture_know_file(struct capture *capture, uint64_t id);

bool capture_has_table(const struct capture *capture, uint64_t id);

/* For a process that generates code: without a map, the programs no longer keep its addresses. */
void capture_note_map(struct capture *capture, uint64_t id, bool found);

/* Has the programs ring the bell when a process next runs the file. */
void capture_seek_witness(struct capture *capture, uint64_t id);

/* That process's PID, once; else 0. */
uint32_t capture_take_witness(struct capture *capture, uint64_t id);

/* Evicts the longest unused tables if it must. If there is still no room, the file goes without. */
void capture_load_table(struct capture *capture, uint64_t id, const struct unwind_row *rows,
                        size_t count);

/* Call once per window, after its files have been noted. */
void capture_evict_unused(struct capture *capture);
