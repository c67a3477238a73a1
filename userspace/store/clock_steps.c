#include "store/clock_steps.h"

#include "base/files.h"
#include "base/units.h"
#include "store/listing.h"

#include <fcntl.h>
#include <unistd.h>

#define STEPS_FILE ".clock-steps"
#define MOST_STEPS 64
#define SMALLEST_STEP (10 * MINUTE)

GArray *clock_steps_load(int directory)
{
    auto_close int fd =
        openat(directory, STEPS_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct span));
    struct span step;

    while (steps->len < MOST_STEPS && read(fd, &step, sizeof(step)) == sizeof(step))
        if (step.start >= 0 && step.end > step.start)
            g_array_append_val(steps, step);
    return steps;
}

void clock_steps_note(GArray *steps, int directory, const struct window *window)
{
    const struct file_attributes attributes = {.mode = STORE_FILE_MODE, .durable = true};
    const struct span step = {window->start - window->clock_step, window->start};

    if (window->clock_step < SMALLEST_STEP ||
        (steps->len && g_array_index(steps, struct span, steps->len - 1).end == step.end))
        return;
    if (steps->len == MOST_STEPS)
        g_array_remove_index(steps, 0);
    g_array_append_val(steps, step);
    g_autoptr(GBytes) bytes = g_bytes_new(steps->data, steps->len * sizeof(step));

    file_replace(directory, STEPS_FILE, bytes, &attributes);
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
