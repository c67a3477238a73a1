#include "capture/hooks/process_hooks.h"
#include "base/error.h"
#include "capture/handle.h"
#include "capture/hooks/interpreters.h"
#include "capture/program.h"
#include "capture/sizes.h"
#include "capture/skeleton.h"

#include <bpf/bpf.h>

#define USUAL_PROCESSES 16384
/* One finds the processes in scope, the next their parents, and the last joins the two. */
#define NAMING_PASSES 3

void process_hooks_configure(struct skeleton *skeleton)
{
    g_autoptr(GArray) words = interpreters_words();

    bpf_map__set_max_entries(skeleton->programs->maps.interpreter_words, words->len);
    sizes_set_for_tasks(skeleton, skeleton->programs->maps.processes, USUAL_PROCESSES);
}

bool process_hooks_attach(struct capture *capture, GError **error)
{
    g_autoptr(GArray) words = interpreters_words();

    for (guint i = 0; i < words->len; i++) {
        const struct interpreter_word *word = &g_array_index(words, struct interpreter_word, i);

        if (bpf_map_update_elem(MAP(capture, interpreter_words), &word->key, &word->meaning, 0))
            return fail(error, "cannot pass on the interpreters: %s", g_strerror(errno));
    }
    capture->state->unnamed_processes = true;
    /* Ends before beginnings, so that no record is left over. */
    if (!program_attach(capture->fds, PROGRAM(capture, free), "sched_process_free", error))
        return false;
    if (!program_attach(capture->fds, PROGRAM(capture, fork), "sched_process_fork", error))
        return false;
    return program_attach(capture->fds, PROGRAM(capture, exec), "sched_process_exec", error);
}

bool process_hooks_name_running(struct capture *capture, GError **error)
{
    for (int pass = 0; pass < NAMING_PASSES && capture->state->unnamed_processes; pass++) {
        capture->state->unnamed_processes = false;
        if (!program_visit_tasks(PROGRAM(capture, name), error))
            return false;
    }
    return true;
}
