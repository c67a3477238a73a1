#include "capture/bpf_functions.h"

#include "base/times.h"
#include "capture/program.h"

#include <dirent.h>
#include <sys/stat.h>

#define MODULES "/sys/module"

/* sysfs numbers its inodes in the order in which it makes them. */
uint64_t generated_newest_module(void)
{
    DIR *listing = opendir(MODULES);
    uint64_t newest = 0;

    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        newest = MAX(newest, entry->d_ino);
    if (listing)
        closedir(listing);
    return newest;
}

bool generated_module_lasted(const struct snapshot *snapshot, const char *name)
{
    g_autofree char *path =
        g_strdup_printf(MODULES "/%.*s", (int)strlen(name) - 2, name + strlen("["));
    struct stat status;

    return !stat(path, &status) && status.st_ino <= snapshot->side.newest_module;
}

static int code_compare(const void *a, const void *b)
{
    const struct generated_code *left = a, *right = b;

    return (left->start >= right->start + right->size) - (left->start + left->size <= right->start);
}

const struct generated_code *generated_function(const struct snapshot *snapshot, uint64_t address)
{
    const struct generated_code place = {.start = address, .size = 1};
    guint found;

    return snapshot->generated &&
                   g_array_binary_search(snapshot->generated, &place, code_compare, &found)
               ? &g_array_index(snapshot->generated, struct generated_code, found)
               : NULL;
}

GArray *generated_list(int program, const struct side *side)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct generated_code));
    g_autoptr(GByteArray) bytes = program_iterate(program);
    /* Load times are by the clock that runs on while the machine is suspended. */
    const int64_t start =
        side->start.monotonic + time_now(CLOCK_BOOTTIME) - time_now(CLOCK_MONOTONIC);

    for (guint i = 0; bytes && i < bytes->len / sizeof(struct generated_code); i++) {
        struct generated_code *code = (struct generated_code *)bytes->data + i;

        if ((int64_t)code->loaded > start)
            code->name[0] = '\0';
        if (code->size)
            g_array_append_vals(all, code, 1);
    }
    g_array_sort(all, code_compare);
    return all;
}
