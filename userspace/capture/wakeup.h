/* The programs wake user space when they meet a new file or process, or a table is filling. */
#pragma once

struct capture;

/* Readable from a wake-up until it is acknowledged. Until then, there is no other. */
int wakeup_fd(const struct capture *capture);

/* Call it before looking at the tables for the reason. */
void wakeup_acknowledge(struct capture *capture);
