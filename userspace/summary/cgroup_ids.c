#include "summary/cgroup_ids.h"

#include <glib.h>
#include <stdbool.h>

#define HEX "0123456789abcdef"
#define CONTAINER_DIGITS 64
#define STATIC_POD_DIGITS 32
#define POD_CHARACTERS 36

/* What lies between the two in `name`, or NULL. */
static char *between(const char *name, const char *prefix, const char *suffix)
{
    const size_t around = strlen(prefix) + strlen(suffix);

    return strlen(name) > around && g_str_has_prefix(name, prefix) && g_str_has_suffix(name, suffix)
               ? g_strndup(name + strlen(prefix), strlen(name) - around)
               : NULL;
}

static char *unit_in(const char *name)
{
    static const char *const kinds[] = {".service", ".scope", ".socket", ".mount", ".swap"};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_suffix(name, kinds[i]))
            return g_strdup(name);
    return NULL;
}

/* podUID with the cgroupfs driver; kubepods-CLASS-podUID.slice, with _ for -, with systemd's. */
static char *pod_in(const char *name)
{
    const char *inner = strstr(name, "-pod");
    const char *uid = inner                           ? inner + strlen("-pod")
                      : g_str_has_prefix(name, "pod") ? name + strlen("pod")
                                                      : "";
    const size_t length = strspn(uid, HEX "-_");

    return length == POD_CHARACTERS || length == STATIC_POD_DIGITS
               ? g_strdelimit(g_strndup(uid, length), "_", '-')
               : NULL;
}

/* ID, RUNTIME-ID.scope or SLICE:RUNTIME:ID. conmon has its container's ID, but runs outside it. */
static char *container_in(const char *name)
{
    g_auto(GStrv) words = g_strsplit_set(name, "-.:", -1);
    char *found = between(name, "lxc.payload.", "");

    if (!found)
        found = between(name, "systemd-nspawn@", ".service");
    for (char **word = words; !found && *word && !g_str_equal(*word, "conmon"); word++)
        if (strlen(*word) == CONTAINER_DIGITS && strspn(*word, HEX) == CONTAINER_DIGITS)
            found = g_strdup(*word);
    return found;
}

char *cgroup_id_of(const char *cgroup, enum cgroup_id kind)
{
    static char *(*const finders[CGROUP_IDS])(const char *name) = {
        [CGROUP_UNIT] = unit_in, [CGROUP_POD] = pod_in, [CGROUP_CONTAINER] = container_in};
    g_auto(GStrv) names = g_strsplit(cgroup, "/", -1);
    char *found = NULL;

    for (guint i = g_strv_length(names); !found && i-- > 0;)
        found = finders[kind](names[i]);
    return found ? found : g_strdup("");
}
