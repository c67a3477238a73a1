#include "events/event_parser.h"
#include "base/error.h"
#include "base/units.h"
#include "events/catalog.h"
#include "events/pmu.h"
#include "events/tracepoint.h"

#include <linux/hw_breakpoint.h>

#define MODIFIERS "ukhGHp"
#define LONGEST_SPELLING 1024

/* BASE[/TERMS/][:MODIFIERS]. A breakpoint's length follows a slash too, but is a number. */
static const char spelling_pattern[] =
    "^(?<base>(?i:mem):[^/:]*(?:/\\d\\w*)?(?::(?i:[rwx]+)\\b)?|[^/:]+(?::(?![" MODIFIERS
    "]+(?:/|$))[^/:]+)?)"
    "(?::(?<early>[^/:]*))?(?:/(?<terms>[^/]*)/:?(?<late>[^/:]*))?$";

static bool breakpoint_parse(struct event *event, const char *base, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(base + strlen("mem:"), -1);
    struct perf_event_attr *attr = &event->sources[0].attr;
    char *access = strchr(lower, ':'), *size = strchr(lower, '/');
    uint64_t address, length = 4;

    if (access)
        *access++ = '\0';
    if (size)
        *size++ = '\0';
    attr->bp_type = !access || g_str_equal(access, "rw") || g_str_equal(access, "wr")
                        ? HW_BREAKPOINT_RW
                    : g_str_equal(access, "w") ? HW_BREAKPOINT_W
                    : g_str_equal(access, "x") ? HW_BREAKPOINT_X
                                               : 0;
    if (attr->bp_type == HW_BREAKPOINT_X)
        length = sizeof(long);
    if (!attr->bp_type || !integer_parse(lower, &address) ||
        (size && !integer_parse(size, &length)))
        return fail_usage(
            error, "'%s' is not a breakpoint; write it like mem:0x601040/8:w, with w, rw or x",
            base);
    if (attr->bp_type == HW_BREAKPOINT_X
            ? length != sizeof(long)
            : !length || length > 8 || (length & (length - 1)) || address % length)
        return fail_usage(
            error,
            "'%s' has an impossible length; give 1, 2, 4 or 8 that divides its address, "
            "and none with x",
            base);
    attr->type = PERF_TYPE_BREAKPOINT;
    attr->bp_addr = address;
    attr->bp_len = length;
    event->source_count = 1;
    event->kind = EVENT_BREAKPOINT;
    event->has_address = true;
    event->name = g_strdup(base);
    return true;
}

static bool rate_apply(struct event *event, const char *key, const char *value, GError **error)
{
    const bool frequency = g_str_equal(key, "freq");
    const uint64_t most = frequency ? HIGHEST_FREQUENCY : INT64_MAX;
    uint64_t number;

    if (event->attr.sample_period)
        return fail_usage(error, "an event has two rates; give one period or one freq");
    if (!value || !integer_parse(value, &number) || !number || number > most)
        return fail_usage(error, "%s needs a number from 1 to %" G_GUINT64_FORMAT ", as in %s=100",
                          key, most, key);
    event->attr.freq = frequency;
    event->attr.sample_period = number;
    return true;
}

/* Takes the terms that any event can have, and leaves the others for its PMU. */
static bool terms_sort(struct event *event, const char *text, char **name, GPtrArray *others,
                       GError **error)
{
    g_auto(GStrv) terms = g_strsplit(text, ",", -1);

    for (char **term = terms; *term; term++) {
        g_auto(GStrv) sides = g_strsplit(**term ? *term : " ", "=", 2);
        g_autofree char *key = g_strstrip(g_ascii_strdown(sides[0], -1));
        const char *value = sides[1] ? g_strstrip(sides[1]) : NULL;

        if (g_str_equal(key, "period") || g_str_equal(key, "freq")) {
            if (!rate_apply(event, key, value, error))
                return false;
        } else if (g_str_equal(key, "name")) {
            g_free(*name);
            *name = value ? g_shell_unquote(value, NULL) : NULL;
            if (!*name || !**name)
                return fail_usage(error, "name needs a value, as in name=hot");
        } else if (*key) {
            g_ptr_array_add(others, g_strjoin("=", key, value, NULL));
        }
    }
    return true;
}

static bool base_resolve(struct event *event, const char *base, GPtrArray *terms, const char *pmus,
                         GError **error)
{
    bool found;

    if (!g_ascii_strncasecmp(base, "mem:", strlen("mem:")))
        found = breakpoint_parse(event, base, error);
    else if (strchr(base, ':'))
        found = tracepoint_resolve(event, base, error);
    else if (terms->len && (!catalog_has(base) || !g_ascii_strcasecmp(base, "cpu")))
        return pmu_resolve(event, base, terms, pmus, error);
    else
        found = catalog_resolve(event, base, pmus, error);
    return found &&
           (!terms->len || fail_usage(error, "%s has no term '%s'; use period, freq or name", base,
                                      (const char *)terms->pdata[0]));
}

static bool modifiers_apply(struct event *event, const char *modifiers, GError **error)
{
    struct perf_event_attr *attr = &event->attr;
    const char *wrong = modifiers + strspn(modifiers, MODIFIERS);
    int precision = 0;

    for (const char *at = modifiers; *at; at++)
        precision += *at == 'p';
    if (*wrong || precision > 3)
        return fail_usage(error, "'%s' are not modifiers; use u, k, h, G, H and up to three p",
                          modifiers);
    if (event->kind == EVENT_WAITS && (*modifiers || attr->sample_period))
        return fail_usage(error,
                          "%s times every wait, so it takes no rate or modifier; use --filter",
                          event->name);
    if (!event_is_perf(event) && *modifiers)
        return fail_usage(error, "%s takes no modifier; leave out :%s", event->name, modifiers);
    if (event->kind == EVENT_TRACEPOINT && modifiers[strspn(modifiers, "k")])
        return fail_usage(error, "%s always fires in the host's kernel; leave out :%s", event->name,
                          modifiers);
    if (strpbrk(modifiers, "ukh")) {
        attr->exclude_user = !strchr(modifiers, 'u');
        attr->exclude_kernel = !strchr(modifiers, 'k');
        attr->exclude_hv = !strchr(modifiers, 'h');
    }
    /* Precise sampling cannot look into a guest, and some PMUs refuse unless that is said. */
    attr->exclude_guest = !strchr(modifiers, 'G') && (strchr(modifiers, 'H') || precision);
    attr->exclude_host = !strchr(modifiers, 'H') && strchr(modifiers, 'G');
    attr->precise_ip = precision;
    if (precision) {
        attr->sample_type |=
            PERF_SAMPLE_CALLCHAIN; /* or a program that takes stacks cannot attach */
        event->has_address |= event->kind == EVENT_HARDWARE;
    }
    return true;
}

static bool rate_check(struct event *event, GError **error)
{
    struct perf_event_attr *attr = &event->attr;

    if (event->kind == EVENT_TRACEPOINT && attr->freq)
        return fail_usage(error, "a tracepoint cannot be sampled at a frequency; give a period");
    if (event->kind == EVENT_TIMER && !attr->freq && attr->sample_period &&
        attr->sample_period < SECOND / HIGHEST_FREQUENCY)
        return fail_usage(error, "a timer's period is in nanoseconds; give at least %d",
                          (int)(SECOND / HIGHEST_FREQUENCY));
    if (event->kind == EVENT_USAGE && attr->sample_period)
        return fail_usage(error, "usage is read once a window, so it takes no rate; use --window");
    if (event->kind == EVENT_MEMORY && !attr->sample_period)
        attr->sample_period = MEMORY_PERIOD;
    if (event->kind == EVENT_MEMORY && (attr->freq || attr->sample_period < LEAST_MEMORY_PERIOD))
        return fail_usage(error, "memory is sampled by the byte; give a period of at least %d",
                          LEAST_MEMORY_PERIOD);
    if (!attr->sample_period &&
        (event->kind == EVENT_TRACEPOINT || event->kind == EVENT_BREAKPOINT))
        attr->sample_period = 1;
    return true;
}

/* Takes over `given`, the value of a name= term. `event->name` so far is that of its base. */
static void event_set_name(struct event *event, const char *modifiers, char *given)
{
    const bool from_pmu = g_str_has_suffix(event->name, "/");
    const bool default_rate =
        !event->attr.sample_period ||
        (event->kind == EVENT_MEMORY && event->attr.sample_period == MEMORY_PERIOD) ||
        (event->attr.sample_period == 1 && !event->attr.freq &&
         (event->kind == EVENT_TRACEPOINT || event->kind == EVENT_BREAKPOINT));
    g_autofree char *base = event->name;
    g_autofree char *rate =
        g_strdup_printf("%s=%llu", event->attr.freq ? "freq" : "period", event->attr.sample_period);

    event->name = g_strconcat(base, *modifiers && !from_pmu ? ":" : "", modifiers, NULL);
    if (default_rate)
        event->spelling = g_strdup(event->name);
    else
        event->spelling = g_strdup_printf("%.*s%c%s/%s", (int)strlen(base) - from_pmu, base,
                                          from_pmu ? ',' : '/', rate, modifiers);
    if (given) {
        g_free(event->name);
        event->name = given;
    }
}

static char *match_text(const GMatchInfo *match, const char *name)
{
    char *text = g_match_info_fetch_named(match, name);

    return text ? g_strstrip(text) : g_strdup("");
}

struct event *event_parse(const char *spelling, const char *pmus, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(spelling_pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *trimmed = g_strstrip(g_strdup(spelling));
    g_autoptr(GMatchInfo) match = NULL;

    if (strlen(trimmed) > LONGEST_SPELLING || !g_regex_match(regex, trimmed, 0, &match)) {
        (void)fail_usage(error,
                         "'%.80s' is not an event; write it like page-faults/period=100/u or "
                         "sched:sched_wakeup",
                         trimmed);
        return NULL;
    }
    g_autofree char *base = match_text(match, "base");
    g_autofree char *terms = match_text(match, "terms");
    g_autofree char *early = match_text(match, "early");
    g_autofree char *late = match_text(match, "late");
    g_autofree char *modifiers = g_strconcat(early, late, NULL);
    g_autofree char *name = NULL;
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(event_t) event = g_new0(struct event, 1);

    if (!terms_sort(event, terms, &name, others, error))
        return NULL;
    if (!base_resolve(event, base, others, pmus, error))
        return NULL;
    if (!modifiers_apply(event, modifiers, error))
        return NULL;
    if (!rate_check(event, error))
        return NULL;
    if (name && event->kind == EVENT_USAGE) {
        (void)fail_usage(error, "usage is not a profile, so it takes no other name");
        return NULL;
    }
    /* The only way to learn where a guest was. The period is not asked for: see docs/events.md. */
    event->attr.sample_type |= PERF_SAMPLE_IP;
    event_set_name(event, modifiers, g_steal_pointer(&name));
    return g_steal_pointer(&event);
}
