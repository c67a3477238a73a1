/*
 * A capture: the programs, their maps, and the events that run them. Everything is held by
 * descriptors, so unless it is pinned, nothing stays in the kernel once the process is gone.
 */
#pragma once

#include "capture/pin.h"
#include "events/request.h"
#include "summary/sampled_file.h"

typedef struct capture capture_t;

/* Loads the programs, and attaches nothing. `request` must be complete. */
struct capture *capture_load(const struct request *request, GError **error);
void capture_close(struct capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(capture_t, capture_close)

/* The pin must outlive the capture. Adopting changes nothing, so it needs no lock. */
bool capture_pin(struct capture *capture, const struct pin *pin, GError **error);
struct capture *capture_adopt(const struct pin *pin, GError **error);

const struct description *capture_description(const struct capture *capture);
uint64_t capture_map_bytes(const struct capture *capture);

/* Fails if the kernel's VMA trees cannot be read, so that samples have no user frames. */
bool capture_finds_files(const struct capture *capture, GError **error);

/* Attaches everything, and then begins the first window. Nothing is counted before that. */
bool capture_attach(struct capture *capture, const struct request *request, GError **error);
bool capture_start(struct capture *capture, GError **error);

/* Before the start: notes every file that a process in scope has mapped, in the active side. */
bool capture_note_mapped_files(struct capture *capture, GError **error);

struct file_matcher capture_file_matcher(const struct capture *capture);
