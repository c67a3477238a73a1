#include "events/pmu.h"
#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/units.h"
#include "host/host.h"

#define MOST_CPUS 8192

static const char *const core_pmus[EVENT_SOURCES] = {"cpu_core", "cpu_atom", "cpu_lowpower"};

/* The text of a file in a PMU's folder, or NULL. */
static char *pmu_file(const char *folder, const char *subfolder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, subfolder, name, NULL);

    return file_text(path);
}

static bool pmu_open(struct source *source, const char *folder)
{
    g_autofree char *type = pmu_file(folder, "", "type");
    uint64_t number;

    if (!type || !integer_parse(type, &number))
        return false;
    source->attr.type = number;
    source->cpus = pmu_file(folder, "", "cpus");
    return true;
}

/* Gives the names of those that a hybrid CPU has, and returns how many. */
static int core_pmus_find(const char *pmus, const char **names)
{
    int count = 0;

    for (int i = 0; i < EVENT_SOURCES; i++) {
        g_autofree char *type = pmu_file(pmus, core_pmus[i], "type");

        if (type)
            names[count++] = core_pmus[i];
    }
    return count;
}

void pmu_spread(struct event *event, const char *pmus)
{
    const struct perf_event_attr plain = event->sources[0].attr;
    const char *names[EVENT_SOURCES];
    const int count = core_pmus_find(pmus, names);

    if (count < 2)
        return;
    for (event->source_count = 0; event->source_count < count; event->source_count++) {
        g_autofree char *folder = g_build_filename(pmus, names[event->source_count], NULL);
        struct source *source = &event->sources[event->source_count];

        pmu_open(source, folder);
        source->attr.config = plain.config;
        if (plain.type != PERF_TYPE_RAW) {
            source->attr.config |= (uint64_t)source->attr.type << PERF_PMU_TYPE_SHIFT;
            source->attr.type = plain.type;
        }
    }
}

bool pmu_raw_parse(const char *name, uint64_t *config)
{
    if (g_ascii_tolower(*name++) != 'r')
        return false;
    name += g_ascii_strncasecmp(name, "0x", 2) ? 0 : 2;
    return g_ascii_string_to_unsigned(name, 16, 0, UINT64_MAX, config, NULL);
}

/* Takes "N" or "N-M" off a list such as 0-7,16. */
static bool range_take(const char **list, uint64_t *first, uint64_t *last)
{
    char *end;

    if (!g_ascii_isdigit(**list))
        return false;
    *last = *first = g_ascii_strtoull(*list, &end, 10);
    if (*end == '-')
        *last = g_ascii_strtoull(end + 1, &end, 10);
    *list = end + (*end == ',');
    return true;
}

static bool list_has(const char *list, uint32_t cpu)
{
    uint64_t first, last;

    while (range_take(&list, &first, &last))
        if (cpu >= first && cpu <= last)
            return true;
    return false;
}

bool source_has_cpu(const struct source *source, uint32_t cpu)
{
    return !source->cpus || list_has(source->cpus, cpu);
}

void source_drop_cpus(struct source *source, const char *list)
{
    const uint32_t cpus = MIN(host_present_cpus(), MOST_CPUS);
    GString *kept = g_string_new(NULL);

    for (uint32_t cpu = 0; cpu < cpus; cpu++)
        if (source_has_cpu(source, cpu) && !list_has(list, cpu))
            g_string_append_printf(kept, "%u,", cpu);
    g_free(source->cpus);
    source->cpus = g_string_free(kept, FALSE);
}

/* `format` is like config:0-7,32-35. The value's bits go into those, lowest first. */
static bool field_set(struct perf_event_attr *attr, const char *name, const char *format,
                      uint64_t value, GError **error)
{
    __u64 *config = g_str_has_prefix(format, "config:")    ? &attr->config
                    : g_str_has_prefix(format, "config1:") ? &attr->config1
                    : g_str_has_prefix(format, "config2:") ? &attr->config2
                                                           : NULL;
    uint64_t first, last;
    int width = 0;

    if (!config)
        return fail(error, "cannot set the field %s: its format, %s, is not supported", name,
                    format);
    for (const char *bits = strchr(format, ':') + 1; range_take(&bits, &first, &last);) {
        for (uint64_t bit = first; bit <= MIN(last, 63); bit++, width++, value >>= 1)
            *config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
    }
    return !value || fail_usage(error, "the value of %s is too large; it has %d bits", name, width);
}

static void names_list(GPtrArray *names, const char *folder, const char *subfolder)
{
    g_autofree char *path = g_build_filename(folder, subfolder, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

    /* Beside an alias lie files such as NAME.scale and NAME.unit. */
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (!strchr(name, '.'))
            g_ptr_array_add(names, g_strdup(name));
}

static bool term_unknown(const char *folder, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *pmu = g_path_get_basename(folder);
    g_autofree char *where = g_strdup_printf("see %s/format and events", folder);

    names_list(names, folder, "format");
    names_list(names, folder, "events");
    g_ptr_array_add(names, g_strdup("period"));
    g_ptr_array_add(names, g_strdup("freq"));
    g_autofree char *advice = spelling_advice(name, names, where);
    return fail_usage(error, "the PMU %s has no field or event '%s'; %s", pmu, name, advice);
}

static bool term_apply(struct perf_event_attr *attr, const char *folder, const char *term,
                       bool in_alias, GError **error);

/* An alias may suggest a period. Ours comes from the user, as for any other event. */
static bool alias_apply(struct perf_event_attr *attr, const char *folder, const char *alias,
                        GError **error)
{
    g_auto(GStrv) terms = g_strsplit(alias, ",", -1);

    for (char **term = terms; *term; term++)
        if (**term && !g_str_has_prefix(*term, "period=") && !g_str_has_suffix(*term, "=?") &&
            !term_apply(attr, folder, *term, true, error))
            return false;
    return true;
}

static char *alias_find(const char *folder, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    names_list(names, folder, "events");
    for (guint i = 0; i < names->len; i++)
        if (!g_ascii_strcasecmp(names->pdata[i], g_str_equal(name, "cycles") ? "cpu-cycles" : name))
            return pmu_file(folder, "events", names->pdata[i]);
    return NULL;
}

static bool term_apply(struct perf_event_attr *attr, const char *folder, const char *term,
                       bool in_alias, GError **error)
{
    g_autofree char *name = g_strndup(term, strcspn(term, "="));
    const char *text = term[strlen(name)] ? term + strlen(name) + 1 : NULL;
    g_autofree char *format = g_str_has_prefix(name, "config") ? g_strconcat(name, ":0-63", NULL)
                                                               : pmu_file(folder, "format", name);
    uint64_t value = 1;

    if (format && text && !integer_parse(text, &value))
        return fail_usage(error,
                          "the value of %s, '%s', is not a 64-bit number; write it like 12 or 0xc0",
                          name, text);
    if (format)
        return field_set(attr, name, format, value, error);
    g_autofree char *alias = in_alias || text ? NULL : alias_find(folder, name);
    if (alias)
        return alias_apply(attr, folder, alias, error);
    if (!text && pmu_raw_parse(name, &value))
        return field_set(attr, name, "config:0-63", value, error);
    return term_unknown(folder, name, error);
}

static bool pmu_missing(const char *pmu, const char *pmus, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    if (g_str_equal(pmu, "cpu"))
        return fail(error, "this machine has no PMU named cpu, as is usual in a virtual one; use "
                           "plain cpu, or a software event");
    names_list(names, pmus, "");
    g_autofree char *advice = spelling_advice(pmu, names, "aggprof check lists this host's events");
    return fail_usage(error, "unknown PMU or event '%s'; %s", pmu, advice);
}

bool pmu_resolve(struct event *event, const char *pmu, const GPtrArray *terms, const char *pmus,
                 GError **error)
{
    g_autofree char *lower = g_ascii_strdown(pmu, -1);
    const char *cores[EVENT_SOURCES];
    const int kinds = g_str_equal(lower, "cpu") ? core_pmus_find(pmus, cores) : 0;
    g_autoptr(GString) name = g_string_new(lower);

    event->source_count = MAX(kinds, 1);
    for (int i = 0; i < event->source_count; i++) {
        g_autofree char *folder = g_build_filename(pmus, kinds ? cores[i] : lower, NULL);

        if (!pmu_open(&event->sources[i], folder))
            return pmu_missing(lower, pmus, error);
        for (guint j = 0; j < terms->len; j++)
            if (!term_apply(&event->sources[i].attr, folder, terms->pdata[j], false, error))
                return false;
    }
    const struct perf_event_attr *attr = &event->sources[0].attr;
    if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
        attr->type == PERF_TYPE_BREAKPOINT)
        return fail_usage(error, "%s is not a hardware PMU; give its event by name", lower);
    for (guint j = 0; j < terms->len; j++)
        g_string_append_printf(name, "%c%s", j ? ',' : '/', (const char *)terms->pdata[j]);
    event->name = g_strconcat(name->str, "/", NULL);
    event->kind = EVENT_HARDWARE;
    /* A core PMU has addresses only for precise events. Others, such as AMD's ibs_op, always do. */
    event->has_address = !g_str_has_prefix(lower, "cpu");
    return true;
}

void pmu_list(GPtrArray *spellings, const char *pmus)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);

    names_list(all, pmus, "");
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *folder = g_build_filename(pmus, all->pdata[i], NULL);
        g_autoptr(GPtrArray) aliases = g_ptr_array_new_with_free_func(g_free);

        names_list(aliases, folder, "events");
        for (guint j = 0; j < aliases->len; j++)
            g_ptr_array_add(spellings, g_strdup_printf("%s/%s/", (const char *)all->pdata[i],
                                                       (const char *)aliases->pdata[j]));
    }
}
