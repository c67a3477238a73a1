#include "store/filename.h"
#include "hash.h"
#include "store/envelope.h"

#include <inttypes.h>
#include <time.h>

#define STAMP "%Y%m%dT%H%M%SZ"
#define STAMP_SHAPE "00000000T000000Z"
#define COMPACTED_ENDING "_hour" SUMMARY_ENDING
#define ID_DIGITS 16
#define LAST_YEAR 2220

static void stamp_append(GString *name, time_t seconds)
{
    char stamp[sizeof(STAMP_SHAPE)];
    struct tm parts;

    strftime(stamp, sizeof(stamp), STAMP, gmtime_r(&seconds, &parts));
    g_string_append_c(g_string_append(name, stamp), '_');
}

/* Equal names mean equal windows, so a file is only ever replaced by its like. */
static uint64_t windows_id(const GPtrArray *windows)
{
    const struct window *first = windows->pdata[0];
    uint64_t sum = 0;

    if (windows->len == 1)
        return first->id.capture << 32 | (uint32_t)first->id.sequence;
    for (guint i = 0; i < windows->len; i++) {
        const struct window *window = windows->pdata[i];

        sum += hash_mix(hash_mix(HASH_SEED, window->id.capture), window->id.sequence);
    }
    return sum;
}

char *filename_of(const struct summary *summary, bool compacted)
{
    const struct span span = summary_span(summary);
    GString *name = g_string_new(NULL);

    stamp_append(name, span.start / SECOND);
    stamp_append(name, (span.end + SECOND - 1) / SECOND);
    g_string_append_printf(name, "%016" PRIx64 "%s", windows_id(summary->windows),
                           compacted ? COMPACTED_ENDING : SUMMARY_ENDING);
    return g_string_free(name, FALSE);
}

bool filename_is_compacted(const char *name)
{
    return g_str_has_suffix(name, COMPACTED_ENDING);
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
           (g_str_equal(rest + ID_DIGITS, SUMMARY_ENDING) ||
            g_str_equal(rest + ID_DIGITS, COMPACTED_ENDING));
}
