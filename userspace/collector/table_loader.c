#include "collector/table_loader.h"

#include "base/times.h"
#include "capture/unwind_tables.h"
#include "stack.h"

/*
 * A JIT map in a private /tmp vanishes with its process, perhaps before the next cut. Most code is
 * compiled early, so a new process's map is read again at doubling intervals.
 */
#define FIRST_REREAD (125 * MILLISECOND)
#define LAST_REREAD (32 * SECOND)
#define MOST_REREADS 64

struct reread {
    struct sighting sighting;
    int64_t due, interval;
};

void supply_init(struct supply *supply)
{
    *supply = (struct supply){.awaited = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                              .rereads = g_array_new(FALSE, FALSE, sizeof(struct reread))};
}

void supply_clear(struct supply *supply)
{
    g_clear_pointer(&supply->library, library_free);
    g_clear_pointer(&supply->capture, capture_close);
    g_array_unref(supply->awaited);
    g_array_unref(supply->rereads);
}

static void supply_await(struct supply *supply, uint64_t id)
{
    if (!capture_has_table(supply->capture, id))
        g_array_append_val(supply->awaited, id);
}

static void supply_want_map(struct supply *supply, const struct sighting *sighting, bool is_new,
                            bool at_cut)
{
    struct reread reread = {*sighting, when_now(CLOCK_MONOTONIC) + FIRST_REREAD, FIRST_REREAD};

    reread.sighting.path = NULL;
    if (at_cut) {
        library_want_file(supply->library, sighting);
        supply_await(supply, sighting->id);
    } else if (is_new && supply->rereads->len < MOST_REREADS) {
        g_array_append_val(supply->rereads, reread);
    }
}

void supply_want(struct supply *supply, const struct snapshot *snapshot, bool only_new)
{
    g_autoptr(GArray) sightings = snapshot_sightings(snapshot);

    for (guint i = 0; i < sightings->len; i++) {
        struct sighting *sighting = &g_array_index(sightings, struct sighting, i);
        const bool is_new = capture_know_file(supply->capture, sighting->id);
        const uint32_t witness = capture_take_witness(supply->capture, sighting->id);

        if (witness)
            sighting->pid = witness;
        if (file_is_jit(sighting->id)) {
            supply_want_map(supply, sighting, is_new, !only_new);
        } else if (is_new || witness || !only_new) {
            library_want_file(supply->library, sighting);
            supply_await(supply, sighting->id);
        }
    }
}

void supply_want_kernel(struct supply *supply)
{
    library_want_kernel(supply->library);
    supply_await(supply, FILE_VDSO);
}

int64_t supply_deadline(const struct supply *supply)
{
    int64_t deadline = jobs_deadline(library_jobs(supply->library));

    for (guint i = 0; i < supply->rereads->len; i++)
        deadline = MIN(deadline, g_array_index(supply->rereads, struct reread, i).due);
    return deadline;
}

static void supply_reread(struct supply *supply)
{
    const int64_t now = when_now(CLOCK_MONOTONIC);

    for (guint i = supply->rereads->len; i-- > 0;) {
        struct reread *reread = &g_array_index(supply->rereads, struct reread, i);

        if (now < reread->due)
            continue;
        if (reread->interval > LAST_REREAD ||
            library_was_missing(supply->library, reread->sighting.id)) {
            g_array_remove_index_fast(supply->rereads, i);
            continue;
        }
        library_want_file(supply->library, &reread->sighting);
        reread->due = now + reread->interval;
        reread->interval *= 2;
    }
}

static void supply_deliver(struct supply *supply, uint64_t id)
{
    const struct index *index = library_file(supply->library, id);

    if (file_is_jit(id))
        capture_note_map(supply->capture, id, index != NULL);
    else if (index)
        capture_load_table(supply->capture, id, index->sections[SECTION_RULES],
                           index->header->bytes[SECTION_RULES] / sizeof(struct unwind_row));
    else if (library_wants_witness(supply->library, id))
        capture_seek_witness(supply->capture, id);
}

void supply_advance(struct supply *supply, int64_t deadline)
{
    supply_reread(supply);
    jobs_wait(library_jobs(supply->library), deadline);
    for (guint i = supply->awaited->len; i-- > 0;) {
        const uint64_t id = g_array_index(supply->awaited, uint64_t, i);

        if (!library_is_indexing(supply->library, id)) {
            supply_deliver(supply, id);
            g_array_remove_index_fast(supply->awaited, i);
        }
    }
}
