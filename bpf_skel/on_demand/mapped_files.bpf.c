/* Run once before the first window: notes every file that a process in scope has mapped to run. */
#include "select/scope.h"
#include "tables/paths.h"
#include "task.h"

#define MOST_RANGES (1 << 17)

static long mapped_files_note_next(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct walk_state *walk = &scratch->walk;
    struct mapping *mapping = &walk->mappings[0];

    const bool found = mapping_find(walk->mm, walk->registers.ip, false, &walk->search, mapping);
    const __u64 next = walk->search.next;

    if (found && mapping->type == FRAME_UNKNOWN) {
        moved_code_identify(walk->mm, mapping, &walk->search, &walk->moved);
        /* Which file it is can be told without knowing where in it. */
        if (walk->moved.below.file && walk->moved.below.file == walk->moved.above.file)
            mapping_set_file(mapping, walk->moved.above.file);
    }
    if (found && mapping->type == FRAME_FILE)
        path_note_file(scratch, mapping);
    if (next <= walk->registers.ip)
        return 1;
    walk->registers.ip = next;
    return 0;
}

SEC("iter/task")
int aggprof_mapped(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;

    if (!task || task->pid != task->tgid || !task->mm || !state.mappings_work)
        return 0;
    struct scratch *scratch = scope_will_include(task) ? scratch_try() : NULL;
    if (!scratch)
        return 0;
    struct scratch *loop_context = scratch;
    scratch->walk.generation = 0;
    scratch->side = 0;
    scratch->pid = task_visible_id(task);
    scratch->walk.mm = (__u64)task->mm;
    scratch->walk.registers.ip = 0;
    bpf_loop(MOST_RANGES, mapped_files_note_next, &loop_context, 0);
    scratch_release(scratch);
    return 0;
}
