/* The record that the programs have of each file. For a file that has none, they wake the loop. */
#pragma once

#include "records.h"

#include <stdbool.h>
#include <stdint.h>

struct capture;

/* Notes that a file is in use, and gives it a record. Returns whether it had none. */
bool file_record_note(struct capture *capture, uint64_t id);

/* The file's record, which it makes if need be; NULL if there is no room. */
struct file_record *file_record_get(struct capture *capture, uint64_t id);

/* Has the programs wake the loop when a process next runs the file. */
void file_record_request_pid(struct capture *capture, uint64_t id);

/* That process's PID, once; else 0. */
uint32_t file_record_take_pid(struct capture *capture, uint64_t id);

/* About how many walks have entered the file lately. Aging halves that for all. */
uint32_t file_record_uses(const struct capture *capture, uint64_t id);
void file_records_age(struct capture *capture);

/* Whether it has no table, and twice the uses that it had when this last said so. */
bool file_record_take_lack(struct capture *capture, uint64_t id);

/* Which unwind tables are to stay. */
struct keeping {
    int64_t used_since; /* by the monotonic clock */
    bool runtimes;      /* those of runtimes too, as a script may run only once a day */
};

bool file_record_is_kept(const struct capture *capture, const struct file_record *record,
                         struct keeping keeping);

/* Leaves only the records of those tables. */
void file_records_prune(struct capture *capture, struct keeping keeping);
