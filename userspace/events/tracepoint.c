#include "events/tracepoint.h"
#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/units.h"
#include "events/catalog.h"
#include "host/host.h"

GPtrArray *tracepoint_names(GError **error)
{
    g_autofree char *mount = host_mount("tracefs", NULL);
    g_autofree char *path = mount ? g_build_filename(mount, "available_events", NULL) : NULL;
    g_autofree char *text = path ? file_text(path) : NULL;

    if (!text) {
        (void)fail(error, "cannot look up tracepoints: %s",
                   mount
                       ? "tracefs cannot be read; run as root, for example with sudo"
                       : "tracefs is not mounted; run mount -t tracefs nodev /sys/kernel/tracing");
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines; *line; line++)
        g_ptr_array_add(names, g_strdup(*line));
    return names;
}

static bool tracepoint_unknown(const char *name, GError **error)
{
    g_autofree char *system = g_strndup(name, strcspn(name, ":"));

    if (catalog_has(system))
        return fail_usage(error, "'%s' are not modifiers; use u, k, h, G, H and up to three p",
                          strchr(name, ':') + 1);
    if (strpbrk(name, "*?"))
        return fail_usage(
            error, "'%s' is a pattern; name each tracepoint, as each is a profile of its own",
            name);
    g_autoptr(GPtrArray) names = tracepoint_names(error);
    if (!names)
        return false;
    g_autofree char *advice =
        spelling_advice(name, names, "tracefs lists them in available_events");
    return fail_usage(error, "unknown tracepoint '%s'; %s", name, advice);
}

static bool tracepoint_find(const char *name, uint64_t *id)
{
    g_autofree char *mount = host_mount("tracefs", NULL);
    g_autofree char *folder = g_strdelimit(g_strdup(name), ":", '/');
    g_autofree char *path = g_build_filename(mount ? mount : "", "events", folder, "id", NULL);
    g_autofree char *text = mount && !strchr(name, '.') ? file_text(path) : NULL;

    return text && integer_parse(text, id);
}

bool tracepoint_resolve(struct event *event, const char *name, GError **error)
{
    uint64_t id;

    /* A few names have capitals, so try it as it was typed first. */
    event->name = tracepoint_find(name, &id) ? g_strdup(name) : g_ascii_strdown(name, -1);
    if (!tracepoint_find(event->name, &id))
        return tracepoint_unknown(name, error);
    event->kind = EVENT_TRACEPOINT;
    event->sources[0].attr.type = PERF_TYPE_TRACEPOINT;
    event->sources[0].attr.config = id;
    event->source_count = 1;
    return true;
}
