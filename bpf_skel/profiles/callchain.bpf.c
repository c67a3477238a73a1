#include "profiles/callchain.h"
#include "tables/lookups.h"
#include "tables/paths.h"

__noinline int callchain_note_mappings(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct walk_state *walk = &scratch->walk;

#pragma nounroll
    for (__u32 i = 0; i < RECENT_MAPPINGS; i++) {
        const struct mapping *mapping = &walk->mappings[i];
        const bool is_new = walk->new_mappings >> i & 1;

        if (is_new && mapping->type == FRAME_FILE)
            path_note_file(scratch, mapping);
        else if (is_new && mapping->type != FRAME_VDSO && mapping->id)
            path_note_process(scratch, mapping->id);
        if ((walk->without_table >> i & 1) && lookup_offer_pid(mapping->id, scratch->pid))
            scratch->needs_wakeup = true;
    }
    /* A mapping that is kept is not noted again. */
    if (scratch->degraded >> DEGRADED_NO_PATH & 1)
        walk->generation = 0;
    return 0;
}
