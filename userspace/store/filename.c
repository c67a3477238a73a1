#include "store/filename.h"
#include "store/envelope.h"

#include <inttypes.h>
#include <time.h>

#define STAMP "%Y%m%dT%H%M%SZ"
#define STAMP_SHAPE "00000000T000000Z"
#define ID_DIGITS 16
#define LAST_YEAR 2220

static void stamp_append(GString *name, time_t seconds)
{
    char stamp[sizeof(STAMP_SHAPE)];
    struct tm parts;

    strftime(stamp, sizeof(stamp), STAMP, gmtime_r(&seconds, &parts));
    g_string_append_c(g_string_append(name, stamp), '_');
}

char *filename_of(const struct summary *summary)
{
    const struct window *first = summary->windows->pdata[0];
    struct span span = {first->start, first->end};
    GString *name = g_string_new(NULL);

    for (guint i = 1; i < summary->windows->len; i++) {
        const struct window *window = summary->windows->pdata[i];

        span = (struct span){MIN(span.start, window->start), MAX(span.end, window->end)};
    }
    stamp_append(name, span.start / SECOND);
    stamp_append(name, (span.end + SECOND - 1) / SECOND);
    g_string_append_printf(name, "%08" PRIx32 "%08" PRIx32 SUMMARY_ENDING,
                           (uint32_t)first->id.capture, (uint32_t)first->id.sequence);
    return g_string_free(name, FALSE);
}

static const char *stamp_parse(const char *text, int64_t *when)
{
    struct tm parts = {0};
    const char *end = strptime(text, STAMP "_", &parts);

    if (end != text + sizeof(STAMP_SHAPE) || parts.tm_year < 70 || parts.tm_year > LAST_YEAR - 1900)
        return NULL;
    *when = timegm(&parts) * SECOND;
    return end;
}

bool filename_parse(const char *name, struct span *span)
{
    const char *rest = stamp_parse(name, &span->start);

    rest = rest ? stamp_parse(rest, &span->end) : NULL;
    return rest && strspn(rest, "0123456789abcdef") == ID_DIGITS &&
           g_str_equal(rest + ID_DIGITS, SUMMARY_ENDING);
}
