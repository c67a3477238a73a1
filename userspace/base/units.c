#include "base/units.h"
#include "base/error.h"

#include <inttypes.h>

struct unit {
    const char *spellings; /* between commas */
    int64_t size;
};

static const struct unit duration_units[] = {
    {",ns,nsec,", 1},
    {",us,µs,usec,", MICROSECOND},
    {",ms,msec,millisecond,milliseconds,", MILLISECOND},
    {",,s,sec,secs,second,seconds,", SECOND},
    {",m,min,mins,minute,minutes,", MINUTE},
    {",h,hr,hrs,hour,hours,", HOUR},
    {",d,day,days,", DAY},
    {",w,week,weeks,", 7 * DAY},
    {",y,year,years,", 365 * DAY},
    {NULL, 0},
};

static const struct unit size_units[] = {
    {",,b,byte,bytes,", 1}, {",k,kb,ki,kib,", KIB},        {",m,mb,mi,mib,", MIB},
    {",g,gb,gi,gib,", GIB}, {",t,tb,ti,tib,", 1024 * GIB}, {NULL, 0},
};

static const struct unit share_units[] = {{",%,percent,", WHOLE_SHARE / 100}, {NULL, 0}};

#define DIGITS "0123456789"
#define SPACES " \t\r\n"

enum reading {
    READ_WITH_UNIT,
    READ_BARE,
    READ_NONSENSE,
    READ_TOO_LARGE
};

/* Reads one number with its unit, adds it to `sum`, and moves `at` past it and any spaces. */
static enum reading quantity_read(const char **at, const struct unit *units, int64_t *sum)
{
    const char *text = *at + strspn(*at, SPACES);
    const size_t whole = strspn(text, DIGITS);
    const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    const char *name = text + whole + (fraction ? fraction + 1 : 0);

    if (!whole && !fraction)
        return READ_NONSENSE;
    name += strspn(name, SPACES);
    const size_t length = strcspn(name, DIGITS SPACES ".,");
    g_autofree char *lower = g_ascii_strdown(name, (gssize)length);
    g_autofree char *spelling = g_strdup_printf(",%s,", lower);
    while (units->spellings && !strstr(units->spellings, spelling))
        units++;
    if (!units->spellings)
        return READ_NONSENSE;

    /* In integers, so that 0.1s is exactly 100ms. */
    __int128 value = 0;
    for (size_t i = fraction; i > 0; i--)
        value = (value + (__int128)(text[whole + i] - '0') * units->size) / 10;
    value += (__int128)(whole ? g_ascii_strtoull(text, NULL, 10) : 0) * units->size + *sum;
    if (value > INT64_MAX)
        return READ_TOO_LARGE;
    *sum = (int64_t)value;
    *at = name + length + strspn(name + length, SPACES);
    return length ? READ_WITH_UNIT : READ_BARE;
}

bool duration_parse(const char *text, int64_t *out, GError **error)
{
    const char *at = text;
    enum reading reading;
    int parts = 0;

    *out = 0;
    do {
        reading = quantity_read(&at, duration_units, out);
        parts++;
    } while (reading == READ_WITH_UNIT && *at);
    if (reading == READ_TOO_LARGE || *out > 100 * (365 * DAY))
        return fail_usage(error, "'%s' is too long; the limit is 100 years", text);
    if (reading == READ_BARE && parts > 1 && !*at)
        return fail_usage(error, "'%s' is ambiguous; give its last number a unit, as in 1h30m",
                          text);
    if (reading == READ_NONSENSE || *at)
        return fail_usage(error, "'%s' is not a duration; write it like 500ms, 30s, 1h30m or 7d",
                          text);
    return true;
}

bool size_parse(const char *text, int64_t *out, GError **error)
{
    const char *at = text;

    *out = 0;
    const enum reading reading = quantity_read(&at, size_units, out);
    if (reading == READ_TOO_LARGE)
        return fail_usage(error, "'%s' is too large; the limit is 8 million terabytes", text);
    if (reading == READ_NONSENSE || *at)
        return fail_usage(error, "'%s' is not a size; write it like 500M or 1.5GiB", text);
    return true;
}

bool share_parse(const char *text, int64_t *out)
{
    *out = 0;
    return quantity_read(&text, share_units, out) == READ_WITH_UNIT && !*text;
}

bool number_parse(const char *text, int64_t least, int64_t most, int64_t *out, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));

    if (!g_ascii_string_to_signed(digits, 10, least, most, out, NULL))
        return fail_usage(error, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text,
                          least, most);
    return true;
}

bool integer_parse(const char *text, uint64_t *out)
{
    const bool hex = !g_ascii_strncasecmp(text, "0x", 2);

    return g_ascii_string_to_unsigned(text + (hex ? 2 : 0), hex ? 16 : 10, 0, UINT64_MAX, out,
                                      NULL);
}

char *number_text(uint64_t number)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%" PRIu64, number);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

/* Three significant digits, in the largest unit of which there are `from` or more. */
struct scale {
    const char *name;
    int64_t size, from;
};

static char *scaled_text(uint64_t amount, const struct scale *scale)
{
    while (scale->size > 1 && amount < (uint64_t)(scale->size * scale->from))
        scale++;
    const double value = (double)amount / (double)scale->size;
    const int decimals = scale->size == 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, value, scale->name);
}

char *duration_text(uint64_t duration)
{
    static const struct scale scales[] = {
        {"d", DAY, 2},          {"h", HOUR, 2},         {"min", MINUTE, 2}, {"s", SECOND, 1},
        {"ms", MILLISECOND, 1}, {"us", MICROSECOND, 1}, {"ns", 1, 0}};

    return scaled_text(duration, scales);
}

char *size_text(uint64_t size)
{
    static const struct scale scales[] = {
        {"GiB", GIB, 1}, {"MiB", MIB, 1}, {"KiB", KIB, 1}, {"bytes", 1, 0}};

    return scaled_text(size, scales);
}
