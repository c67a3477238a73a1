#include "store/clock_steps.h"

#include "base/files.h"
#include "base/units.h"

#define MOST_STEPS 64
#define SMALLEST_STEP (10 * MINUTE)

GArray *clock_steps_load(int directory)
{
    g_autoptr(GBytes) bytes =
        file_read_at(directory, CLOCK_STEPS_FILE, MOST_STEPS * sizeof(struct span));
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct span));
    size_t size = 0;
    const struct span *all = bytes ? g_bytes_get_data(bytes, &size) : NULL;

    for (size_t i = 0; i < size / sizeof(*all); i++)
        if (all[i].start >= 0 && all[i].end > all[i].start)
            g_array_append_val(steps, all[i]);
    return steps;
}

GBytes *clock_steps_encode(const GArray *steps)
{
    return g_bytes_new(steps->data, steps->len * sizeof(struct span));
}

bool clock_steps_add(GArray *steps, struct span step)
{
    if (step.end - step.start < SMALLEST_STEP || clock_steps_cover(steps, step.end - 1, step.end))
        return false;
    if (steps->len == MOST_STEPS)
        g_array_remove_index(steps, 0);
    g_array_append_val(steps, step);
    return true;
}

bool clock_steps_cover(const GArray *steps, int64_t since, int64_t until)
{
    for (guint i = 0; i < steps->len; i++) {
        const int64_t end = g_array_index(steps, struct span, i).end;

        if (end > since && end <= until)
            return true;
    }
    return false;
}

/* A step counts only while the clock is still beyond it, and not once it has been set back. */
int64_t clock_steps_age(const GArray *steps, int64_t then, int64_t now)
{
    int64_t age = now - then;

    for (guint i = 0; i < steps->len && age > 0; i++) {
        const struct span *step = &g_array_index(steps, struct span, i);

        if (then < step->end && now >= step->end)
            age -= step->end - MAX(step->start, then);
    }
    return age;
}
