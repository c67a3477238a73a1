#include "capture/bpf_functions.h"
#include "base/compare.h"

#include "base/times.h"
#include "capture/program.h"

static int function_compare(const void *a, const void *b)
{
    const struct bpf_function *left = a, *right = b;

    return COMPARE(left->start, right->start);
}

GArray *bpf_functions_list(int program, const struct side *side)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct bpf_function));
    g_autoptr(GByteArray) bytes = program_iterate(program);
    /* Load times are by the clock that runs on while the machine is suspended. */
    const int64_t start =
        side->start.monotonic + time_now(CLOCK_BOOTTIME) - time_now(CLOCK_MONOTONIC);

    for (guint i = 0; bytes && i < bytes->len / sizeof(struct bpf_function); i++) {
        struct bpf_function *function = (struct bpf_function *)bytes->data + i;

        if ((int64_t)function->loaded > start)
            function->name[0] = '\0';
        if (function->size)
            g_array_append_vals(all, function, 1);
    }
    g_array_sort(all, function_compare);
    return all;
}
