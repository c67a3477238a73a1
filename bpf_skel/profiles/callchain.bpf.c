#include "profiles/callchain.h"
#include "tables/lookups.h"
#include "tables/paths.h"
#include "unwind/runtimes/compiled.h"

/* A runtime that is a library has more code than this, and is among the first to be mapped. */
#define LARGE_LIBRARY_BYTES (4ULL << 20)
#define LIBRARY_PROBES 24

/* Takes up the runtime whose code is at an address, if there is one. */
__noinline bool callchain_adopt_at(struct scratch *scratch, __u64 address)
{
    if (!scratch)
        return false;
    struct walk_state *walk = &scratch->walk;
    struct mapping *found = &walk->candidate;

    found->type = FRAME_UNKNOWN;
    if (!mapping_find(walk->mm, address, false, &walk->search, found))
        return false;
    if (found->type == FRAME_UNKNOWN)
        moved_code_identify(walk->mm, found, &walk->search, &walk->moved);
    if (found->type != FRAME_FILE || !language_adopt(scratch, found->id, found->bias))
        return false;
    scratch->language.phase = PHASE_KNOWN;
    return true;
}

/* A JIT's code may run on without ever calling its runtime. */
static __always_inline void callchain_search_runtime(struct scratch *scratch, struct mm_struct *mm)
{
    const struct mapping *found = &scratch->walk.candidate;
    __u64 address = BPF_CORE_READ(mm, start_code);

#pragma nounroll
    for (__u64 probe = 1; probe <= LIBRARY_PROBES; probe++) {
        if (callchain_adopt_at(scratch, address))
            return;
        if (found->type == FRAME_FILE && found->end - found->start >= LARGE_LIBRARY_BYTES)
            path_note_file(scratch, found); /* it may be one that has not been indexed yet */
        address = BPF_CORE_READ(mm, mmap_base) - probe * LARGE_LIBRARY_BYTES;
    }
    scratch->language.phase = PHASE_NONE;
    scratch->language.failed = false;
    hint_put(scratch, HINT_SEARCH, compiled_search_time(scratch), true, 0);
}

__noinline bool callchain_begin_language(struct scratch *scratch)
{
    if (!scratch)
        return false;
    const struct language_walk *language = &scratch->language;
    struct mm_struct *mm = AT(mm_struct, scratch->walk.mm);

    if (language->phase == PHASE_WANTED) {
        callchain_search_runtime(scratch, mm);
        return false;
    }
    if (language->phase == PHASE_UNKNOWN)
        language_recall(scratch);
    if (language->phase == PHASE_NONE && scratch->walk.new_mappings)
        callchain_adopt_at(scratch, BPF_CORE_READ(mm, start_code));
    return (language->phase == PHASE_DUE ||
            (language->phase == PHASE_KNOWN && !language->runtime.on_stack)) &&
           language_begin(scratch);
}

/* Memory that is in no file holds either a copy of a file's code, or what the process generated. */
__noinline int callchain_identify(struct scratch *scratch, struct mapping *mapping)
{
    if (!scratch || !mapping)
        return 0;
    struct walk_state *walk = &scratch->walk;

    if (mapping->executable && !mapping->id)
        moved_code_identify(walk->mm, mapping, &walk->search, &walk->moved);
    if (mapping->type != FRAME_UNKNOWN)
        return 0;
    mapping->id = scratch->pid ? task_process_id(AT(task_struct, walk->task), scratch->pid) : 0;
    /* Without a JIT map, its addresses would only tell stacks apart. */
    if (mapping->id && !lookup_lacks_jit_map(mapping->id)) {
        mapping->type = FRAME_GENERATED;
        mapping->bias = 0;
    }
    return 0;
}

__noinline int callchain_note_mappings(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct walk_state *walk = &scratch->walk;

#pragma nounroll
    for (__u32 i = 0; i < RECENT_MAPPINGS; i++) {
        struct mapping *mapping = &walk->mappings[i];
        const bool is_new = walk->new_mappings >> i & 1;

        if (is_new && mapping->type == FRAME_UNKNOWN)
            callchain_identify(scratch, mapping);
        if (is_new && mapping->type == FRAME_FILE)
            path_note_file(scratch, mapping);
        else if (is_new && mapping->type != FRAME_VDSO && mapping->id)
            path_note_process(scratch, mapping->id);
        if (walk->without_table >> i & 1)
            scratch->needs_wakeup |= lookup_note_lack(mapping->id, scratch->pid);
        else if ((walk->used_mappings >> i & 1) && mapping->type == FRAME_FILE)
            lookup_add_uses(mapping->id, WALKS_PER_COUNT);
    }
    /* A mapping that is kept is not noted again. */
    if (scratch->degraded >> DEGRADED_NO_PATH & 1)
        walk->generation = 0;
    return 0;
}
