#include "query/selection.h"
#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"
#include "query/cgroup_ids.h"
#include "summary/context.h"

#include <fnmatch.h>

#define COMM_LENGTH 15

static void regex_free(void *regex)
{
    g_regex_unref(regex);
}

static bool numbers_add(GPtrArray *values, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*list ? list : " ", ",", -1);
    int64_t number;

    for (char **word = words; *word; word++) {
        if (!number_parse(*word, 1, INT32_MAX, &number, error))
            return false;
        g_ptr_array_add(values, GUINT_TO_POINTER(number));
    }
    return true;
}

static bool regex_add(GPtrArray *values, const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    GRegex *regex = g_regex_new(valid, 0, 0, &cause);

    if (!regex)
        return fail_usage(error, "%s; put a backslash before a character that is meant literally",
                          cause->message);
    g_ptr_array_add(values, regex);
    return true;
}

/* Takes the path with or without its first and last slash, or the usual mount point. */
static char *cgroup_pattern(const char *value)
{
    g_autofree char *path = g_canonicalize_filename(value, "/");
    static const char *const mounts[] = {"/sys/fs/cgroup/unified/", "/sys/fs/cgroup/"};

    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++)
        if (g_str_has_prefix(path, mounts[i]))
            return g_strdup(path + strlen(mounts[i]) - 1);
    return g_strdup(g_str_equal(path, "/") ? "*" : path);
}

bool selection_add(struct selection *selection, enum selector selector, const char *value,
                   GError **error)
{
    static const GDestroyNotify destructors[SELECTORS] = {
        [SELECT_PROCESS] = g_free, [SELECT_THREAD] = g_free, [SELECT_CGROUP] = g_free,
        [SELECT_HOST] = g_free,    [SELECT_LOCK] = g_free,   [SELECT_STATE] = g_free,
        [SELECT_UNIT] = g_free,    [SELECT_POD] = g_free,    [SELECT_CONTAINER] = g_free,
        [SELECT_GREP] = regex_free};

    if (!selection->values[selector])
        selection->values[selector] = g_ptr_array_new_with_free_func(destructors[selector]);
    GPtrArray *values = selection->values[selector];

    if (selector == SELECT_PID || selector == SELECT_TID)
        return numbers_add(values, value, error);
    if (selector == SELECT_GREP)
        return regex_add(values, value, error);
    if (selector == SELECT_STATE) {
        static const char *const states[] = {"sleep", "disk", "runqueue"};
        const int state = SPELLING_FIND(value, "state", states, error);

        g_ptr_array_add(values, g_strdup(state < 0 ? "" : states[state]));
        return state >= 0;
    }
    if (selector == SELECT_CONTEXT) {
        const int context = context_find(value, error);

        for (int each = 0; each < CONTEXTS; each++)
            if (each == context || (context == CONTEXT_GUEST && context_is_guest(each)))
                g_ptr_array_add(values, GINT_TO_POINTER(each));
        return context >= 0;
    }
    g_ptr_array_add(values, selector == SELECT_CGROUP ? cgroup_pattern(value) : g_strdup(value));
    /* As systemctl and docker take them. */
    if (selector == SELECT_UNIT)
        g_ptr_array_add(values, g_strconcat(value, ".service", NULL));
    if ((selector == SELECT_POD || selector == SELECT_CONTAINER) && *value &&
        !value[strspn(value, "0123456789abcdef-")])
        g_ptr_array_add(values, g_strconcat(value, "*", NULL));
    /* The kernel keeps only the start of a name, so the whole name should find it too. */
    if ((selector == SELECT_PROCESS || selector == SELECT_THREAD) && !strpbrk(value, "*?[") &&
        strlen(value) > COMM_LENGTH)
        g_ptr_array_add(values, g_strndup(value, COMM_LENGTH));
    return true;
}

void selection_clear(struct selection *selection)
{
    for (enum selector selector = 0; selector < SELECTORS; selector++)
        g_clear_pointer(&selection->values[selector], g_ptr_array_unref);
}

static bool number_is_kept(GPtrArray *numbers, uint32_t number)
{
    return !numbers || g_ptr_array_find(numbers, GUINT_TO_POINTER(number), NULL);
}

/* A name such as "[unknown]" or "a\x2db.service" also matches as it is printed. */
static bool name_is_kept(const GPtrArray *globs, const char *name, int flags)
{
    for (guint i = 0; globs && i < globs->len; i++)
        if (g_str_equal(globs->pdata[i], name) ||
            !fnmatch(globs->pdata[i], name, flags | FNM_NOESCAPE))
            return true;
    return !globs;
}

bool selection_keeps_host(const struct selection *selection, const char *host)
{
    return name_is_kept(selection->values[SELECT_HOST], host, FNM_CASEFOLD);
}

static bool *tasks_kept(GPtrArray *const *values, const struct dictionary *dictionary)
{
    bool *kept = g_new(bool, dictionary_length(dictionary, TASKS));

    for (uint32_t i = 0; i < dictionary_length(dictionary, TASKS); i++) {
        const struct task *task = task_at(dictionary, i);

        kept[i] = number_is_kept(values[SELECT_PID], task->pid) &&
                  number_is_kept(values[SELECT_TID], task->tid) &&
                  name_is_kept(values[SELECT_PROCESS], string_at(dictionary, task->process), 0) &&
                  name_is_kept(values[SELECT_THREAD], string_at(dictionary, task->thread), 0) &&
                  name_is_kept(values[SELECT_CGROUP], string_at(dictionary, task->cgroup),
                               FNM_LEADING_DIR);
        for (enum cgroup_id kind = 0; kept[i] && kind < CGROUP_IDS; kind++) {
            const GPtrArray *globs = values[SELECT_UNIT + kind];
            g_autofree char *name =
                globs ? cgroup_id_of(string_at(dictionary, task->cgroup), kind) : NULL;

            kept[i] = name_is_kept(globs, name, 0);
        }
    }
    return kept;
}

/* For each stack, whether any of its functions matches. Each name is tried once. */
static bool *stacks_kept(const GPtrArray *regexes, const struct dictionary *dictionary)
{
    g_autofree bool *matches = g_new0(bool, dictionary_length(dictionary, STRINGS));
    bool *kept = g_new0(bool, dictionary_length(dictionary, STACKS));

    for (uint32_t i = 0; i < dictionary_length(dictionary, STRINGS); i++)
        for (guint j = 0; j < regexes->len && !matches[i]; j++)
            matches[i] = g_regex_match(regexes->pdata[j], string_at(dictionary, i), 0, NULL);
    for (uint32_t i = 1; i < dictionary_length(dictionary, STACKS); i++)
        kept[i] =
            kept[stack_at(dictionary, i)->callers] || matches[leaf_of(dictionary, i)->function];
    return kept;
}

bool *selection_apply(const struct selection *selection, const struct dictionary *dictionary)
{
    GPtrArray *const *values = selection->values;
    g_autofree bool *tasks = tasks_kept(values, dictionary);
    g_autofree bool *stacks =
        values[SELECT_GREP] ? stacks_kept(values[SELECT_GREP], dictionary) : NULL;
    bool *kept = g_new(bool, dictionary_length(dictionary, KEYS));

    for (uint32_t i = 0; i < dictionary_length(dictionary, KEYS); i++) {
        const struct key *key = key_at(dictionary, i);
        const struct wait *wait = wait_at(dictionary, key->wait);

        kept[i] = tasks[key->task] &&
                  name_is_kept(values[SELECT_LOCK], string_at(dictionary, wait->lock), 0) &&
                  name_is_kept(values[SELECT_STATE], string_at(dictionary, wait->state), 0) &&
                  (!stacks || stacks[key->stack]) &&
                  number_is_kept(values[SELECT_CONTEXT], leaf_of(dictionary, key->stack)->context);
    }
    return kept;
}
