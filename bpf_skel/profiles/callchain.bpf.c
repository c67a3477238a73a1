#include "profiles/callchain.h"
#include "tables/lookups.h"
#include "tables/paths.h"

/* A JIT's code may run on without ever calling its runtime, which is often the program itself. */
__noinline int callchain_adopt_program(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct walk_state *walk = &scratch->walk;
    struct mapping *program = &walk->program;
    struct mm_struct *mm = AT(mm_struct, walk->mm);
    if (mapping_find(walk->mm, BPF_CORE_READ(mm, start_code), &walk->search, program) &&
        program->type == FRAME_FILE && language_adopt(scratch, program->id, program->bias))
        scratch->language.phase = PHASE_KNOWN;
    return 0;
}

__noinline bool callchain_begin_language(struct scratch *scratch)
{
    if (!scratch)
        return false;
    const struct language_walk *language = &scratch->language;

    if (language->phase == PHASE_UNKNOWN)
        language_recall(scratch);
    if (language->phase == PHASE_NONE && scratch->walk.new_mappings)
        callchain_adopt_program(scratch);
    return (language->phase == PHASE_KNOWN || language->phase == PHASE_DUE) &&
           language_begin(scratch);
}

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
