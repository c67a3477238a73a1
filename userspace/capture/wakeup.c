/* The listening end of the programs' wake-ups. */
#include "capture/handle.h"

int capture_bell(const struct capture *capture)
{
    return MAP(capture, bell);
}

/* The ring's records carry nothing. Whatever the news is, it is in the tables. */
void capture_answer_bell(struct capture *capture)
{
    __atomic_store_n(capture->bell_read, __atomic_load_n(capture->bell_written, __ATOMIC_ACQUIRE),
                     __ATOMIC_RELEASE);
    __atomic_store_n(&capture->state->bell_rung, 0, __ATOMIC_SEQ_CST);
}
