#include "commands/supply.h"
#include "capture/known.h"
#include "stack.h"

static void supply_await(struct supply *supply, uint64_t id)
{
    if (!capture_has_table(supply->capture, id))
        g_array_append_val(supply->awaited, id);
}

void supply_want(struct supply *supply, const struct snapshot *snapshot, bool only_new)
{
    g_autoptr(GArray) sightings = snapshot_sightings(snapshot);

    for (guint i = 0; i < sightings->len; i++) {
        const struct sighting *sighting = &g_array_index(sightings, struct sighting, i);

        if (capture_know_file(supply->capture, sighting->id) || !only_new) {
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

void supply_advance(struct supply *supply, int64_t deadline)
{
    jobs_wait(library_jobs(supply->library), deadline);
    for (guint i = supply->awaited->len; i-- > 0;) {
        const uint64_t id = g_array_index(supply->awaited, uint64_t, i);
        const struct index *index = library_file(supply->library, id);

        if (index)
            capture_load_table(supply->capture, id, index->sections[SECTION_RULES],
                               index->header->bytes[SECTION_RULES] / sizeof(struct unwind_row));
        if (!library_is_indexing(supply->library, id))
            g_array_remove_index_fast(supply->awaited, i);
    }
}
