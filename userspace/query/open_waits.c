#include "query/open_waits.h"

struct latest {
    uint64_t sequence;
    GArray *open;
};

static void latest_clear(void *latest)
{
    g_clear_pointer(&((struct latest *)latest)->open, g_array_unref);
}

void open_waits_init(struct open_waits *waits)
{
    table_init(&waits->streams, 2);
    waits->latest = g_array_new(FALSE, TRUE, sizeof(struct latest));
    g_array_set_clear_func(waits->latest, latest_clear);
}

void open_waits_clear(struct open_waits *waits)
{
    table_clear(&waits->streams);
    g_array_unref(waits->latest);
}

GArray *open_waits_of(struct open_waits *waits, uint32_t capture, uint32_t time,
                      const struct window *window)
{
    const uint32_t stream = table_intern(&waits->streams, (uint32_t[]){capture, time});
    const uint64_t sequence = window->id.sequence + window->members.others;
    struct latest *latest = ARRAY_AT(waits->latest, struct latest, stream);

    if (!latest->open)
        latest->open = g_array_new(FALSE, FALSE, sizeof(struct open_wait));
    if (latest->sequence > sequence)
        return NULL;
    if (latest->sequence < sequence)
        g_array_set_size(latest->open, 0);
    latest->sequence = sequence;
    return latest->open;
}

/* Numbers the streams that follow the same processes in one step of time. 0 if nothing says so. */
static uint32_t subject_of(struct table *subjects, const struct seen_capture *capture,
                           uint32_t time)
{
    return capture->scope && !capture->command
               ? table_intern(subjects, (uint32_t[]){capture->host, capture->scope, time})
               : 0;
}

void open_waits_each(const struct open_waits *waits, const struct captures *captures,
                     void (*count)(void *context, uint32_t time, struct open_wait wait),
                     void *context)
{
    g_autofree int64_t *last_starts = g_new0(int64_t, waits->streams.length + 1);
    struct table subjects;

    table_init(&subjects, 3);
    for (uint32_t i = 1; i < waits->streams.length; i++) {
        const uint32_t *stream = table_at(&waits->streams, i);
        const struct seen_capture *capture = captures_at(captures, stream[0]);
        const uint32_t subject = subject_of(&subjects, capture, stream[1]);

        last_starts[subject] = MAX(last_starts[subject], capture->span.start);
    }
    for (uint32_t i = 1; i < waits->streams.length; i++) {
        const uint32_t *stream = table_at(&waits->streams, i);
        const struct seen_capture *capture = captures_at(captures, stream[0]);
        const uint32_t subject = subject_of(&subjects, capture, stream[1]);
        const GArray *open = g_array_index(waits->latest, struct latest, i).open;

        if (subject && last_starts[subject] >= capture->span.end &&
            last_starts[subject] > capture->span.start)
            continue;
        for (guint j = 0; j < open->len; j++)
            count(context, stream[1], g_array_index(open, struct open_wait, j));
    }
    table_clear(&subjects);
}
