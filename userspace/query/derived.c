#include "query/derived.h"
#include "tables.h"

char *derived_name(const struct dictionary *dictionary, const struct task *task, uint32_t which)
{
    const char *process = string_at(dictionary, task->process);
    const char *program = string_at(dictionary, task->program);

    if (which != DERIVED_TITLE)
        return cgroup_id_of(string_at(dictionary, task->cgroup), which);
    return *program && strncmp(process, program, COMM_BYTES - 1) != 0
               ? g_strdup_printf("%s (%s)", process, program)
               : g_strdup(process);
}

void derived_extend(GArray *names, struct dictionary *dictionary)
{
    for (uint32_t i = names->len; i < DERIVED_NAMES * dictionary_length(dictionary, TASKS); i++) {
        g_autofree char *name =
            derived_name(dictionary, task_at(dictionary, i / DERIVED_NAMES), i % DERIVED_NAMES);

        *ARRAY_AT(names, uint32_t, i) = dictionary_add_string(dictionary, name);
    }
}
