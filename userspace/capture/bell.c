/* The listening end of the programs' wake-ups, and the set of files that need none. */
#include "capture/internal.h"
#include "hash.h"

int capture_bell(const struct capture *capture)
{
    return bpf_map__fd(capture->programs->maps.bell);
}

/* The ring's records carry nothing. Whatever the news is, it is in the tables. */
void capture_answer_bell(struct capture *capture)
{
    __atomic_store_n(capture->bell_read, __atomic_load_n(capture->bell_written, __ATOMIC_ACQUIRE),
                     __ATOMIC_RELEASE);
    __atomic_store_n(&capture->state->bell_rung, 0, __ATOMIC_SEQ_CST);
}

bool capture_know_file(struct capture *capture, uint64_t id)
{
    /* Forgetting costs one wake-up for each file that is still in use. */
    if (capture->known_count >= KNOWN_FILES / 2) {
        memset(capture->known_files, 0, KNOWN_FILES * sizeof(id));
        capture->known_count = 0;
    }
    for (uint32_t attempt = 0; attempt < HASH_PROBES; attempt++) {
        uint64_t *slot = &capture->known_files[hash_slot(id, attempt, KNOWN_FILES)];

        if (*slot == id)
            return false;
        if (!*slot) {
            *slot = id;
            capture->known_count++;
            break;
        }
    }
    return true;
}
