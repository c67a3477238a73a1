#include "query/selection.h"

#include "base/error.h"
#include "base/spelling.h"
#include "base/times.h"
#include "base/units.h"
#include "query/derived.h"
#include "summary/context.h"

#include <fnmatch.h>

#define COMM_LENGTH 15
#define MOST_NAMES_LOGGED 10000

/* Steps from one place in one name; and CPU time for all, hundreds of times what is usual. */
#define REGEX_STEPS "(*LIMIT_MATCH=200000)"
#define REGEX_TIME (2 * SECOND)
#define REGEX_TIME_PER_BYTE (10 * MICROSECOND)

static void value_free(void *item)
{
    struct selector_value *value = item;

    g_free(value->typed);
    g_free(value->globs[0]);
    g_free(value->globs[1]);
    g_clear_pointer(&value->regex, g_regex_unref);
    g_free(value);
}

static struct selector_value *value_add(GPtrArray *values, const char *typed)
{
    struct selector_value *value = g_new0(struct selector_value, 1);

    value->typed = g_strdup(typed);
    g_ptr_array_add(values, value);
    return value;
}

static bool numbers_add(GPtrArray *values, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*list ? list : " ", ",", -1);
    int64_t number;

    for (char **word = words; *word; word++) {
        if (!number_parse(*word, 1, INT32_MAX, &number, error))
            return false;
        value_add(values, g_strstrip(*word))->number = number;
    }
    return true;
}

static bool regex_add(GPtrArray *values, const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    g_autofree char *limited = g_strconcat(REGEX_STEPS, valid, NULL);
    g_autoptr(GRegex) as_typed = g_regex_new(valid, 0, 0, &cause); /* for the message */

    if (!as_typed)
        return fail_usage(error, "%s; put a backslash before a character that is meant literally",
                          cause->message);
    return (value_add(values, pattern)->regex = g_regex_new(limited, 0, 0, error));
}

static bool contexts_add(GPtrArray *values, const char *name, GError **error)
{
    const int context = context_find(name, error);

    for (int each = 0; each < CONTEXTS; each++)
        if (each == context || (context == CONTEXT_GUEST && context_is_guest(each)))
            value_add(values, name)->globs[0] = g_strdup(context_name(each));
    return context >= 0;
}

static const char *answer_find(const char *word, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1"};
    const int found = SPELLING_FIND(word, "answer", words, error);

    return found < 0 ? NULL : words[found % 2];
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

/* Another way to read the value, or NULL. */
static char *glob_variant(enum field_id selector, const char *value)
{
    /* As systemctl and docker take them. */
    if (selector == BY_UNIT)
        return g_strconcat(value, ".service", NULL);
    if ((selector == BY_POD || selector == BY_CONTAINER) && *value &&
        !value[strspn(value, "0123456789abcdef-")])
        return g_strconcat(value, "*", NULL);
    /* The kernel keeps only the start of a name, so the whole name should find it too. */
    if ((selector == BY_PROCESS || selector == BY_THREAD) && !strpbrk(value, "*?[") &&
        strlen(value) > COMM_LENGTH)
        return g_strndup(value, COMM_LENGTH);
    return NULL;
}

const char *selection_state_find(const char *name, GError **error)
{
    static const char *const states[] = {"sleep", "disk", "runqueue"};
    const int state = SPELLING_FIND(name, "state", states, error);

    return state < 0 ? NULL : states[state];
}

static GPtrArray *values_of(GPtrArray **list)
{
    if (!*list)
        *list = g_ptr_array_new_with_free_func(value_free);
    return *list;
}

bool selection_add(struct selection *selection, enum field_id selector, const char *value,
                   GError **error)
{
    if (selector == BY_FUNCTION)
        return regex_add(values_of(&selection->values[selector]), value, error);
    return selection_add_value(&selection->values[selector], selector, value, error);
}

bool selection_add_value(GPtrArray **list, enum field_id selector, const char *value,
                         GError **error)
{
    GPtrArray *values = values_of(list);
    const enum field_type type = fields[selector].type;
    /* What is no glob is checked, if there are only a few values that it could be. */
    const bool plain = !strpbrk(value, "*?[");

    if (plain && type == FIELD_NUMBER)
        return numbers_add(values, value, error);
    if (plain && type == FIELD_CONTEXT)
        return contexts_add(values, value, error);
    if (plain && selector == BY_STATE && !(value = selection_state_find(value, error)))
        return false;
    if (plain && (type == FIELD_FLAG || type == FIELD_ANSWER) &&
        !(value = answer_find(value, error)))
        return false;
    struct selector_value *added = value_add(values, value);

    added->globs[0] = selector == BY_CGROUP ? cgroup_pattern(value) : g_strdup(value);
    added->globs[1] = glob_variant(selector, value);
    return true;
}

void selection_clear(struct selection *selection)
{
    for (enum field_id selector = 0; selector < FIELDS; selector++) {
        g_clear_pointer(&selection->values[selector], g_ptr_array_unref);
        g_clear_pointer(&selection->excluded[selector], g_ptr_array_unref);
    }
}

bool selection_excludes(const struct selection *selection)
{
    for (enum field_id field = 0; field < FIELDS; field++)
        if (selection->excluded[field])
            return true;
    return false;
}

bool selection_is_empty(const struct selection *selection)
{
    return !memcmp(selection, &(struct selection){0}, sizeof(*selection));
}

bool selection_is_of_processes(const struct selection *selection)
{
    for (enum field_id field = 0; field < FIELDS; field++)
        if ((selection->values[field] || selection->excluded[field]) && !field_is_of_process(field))
            return false;
    return true;
}

void selection_log_init(struct selection_log *log)
{
    log->matched = g_hash_table_new(NULL, NULL);
    for (enum field_id selector = 0; selector < FIELDS; selector++)
        log->names[selector] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    log->regex_time_left = REGEX_TIME;
}

void selection_log_clear(struct selection_log *log)
{
    g_hash_table_unref(log->matched);
    for (enum field_id selector = 0; selector < FIELDS; selector++)
        g_hash_table_unref(log->names[selector]);
}

bool selection_has_missed(const struct selection *selection, const struct selection_log *log,
                          enum field_id selector)
{
    const GPtrArray *values = selection->values[selector];

    for (guint i = 0; values && i < values->len; i++)
        if (g_hash_table_contains(log->matched, values->pdata[i]))
            return false;
    return values;
}

/* A selection at work on one dictionary. */
struct matching {
    GPtrArray *const *values;
    struct selection_log *log;
    const struct dictionary *dictionary;
    GError *error;
};

bool selection_value_matches(const struct selector_value *value, enum field_id selector,
                             const char *name, uint32_t number)
{
    const int flags = selector == BY_HOST     ? FNM_CASEFOLD
                      : selector == BY_CGROUP ? FNM_LEADING_DIR
                                              : 0;
    char digits[sizeof("4294967295")];

    if (!value->globs[0])
        return value->number == number;
    if (!name)
        g_snprintf(digits, sizeof(digits), "%u", number);
    /* A name such as "[unknown]" or "a\x2db.service" also matches as it is printed. */
    for (int i = 0; i < 2 && value->globs[i]; i++)
        if (!g_strcmp0(value->globs[i], name) ||
            !fnmatch(value->globs[i], name ? name : digits, flags | FNM_NOESCAPE))
            return true;
    return false;
}

static bool value_matches(struct matching *matching, enum field_id selector,
                          const struct selector_value *value, const char *name, uint32_t number)
{
    if (!value->regex)
        return selection_value_matches(value, selector, name, number);
    return !matching->error &&
           g_regex_match_full(value->regex, name, -1, 0, 0, NULL, &matching->error);
}

/* Of a name, or if that is NULL of a number. */
static bool selector_keeps(struct matching *matching, enum field_id selector, const char *name,
                           uint32_t number)
{
    const GPtrArray *values = matching->values[selector];
    GHashTable *names = matching->log->names[selector];
    bool kept = !values;

    for (guint i = 0; values && i < values->len; i++) {
        if (value_matches(matching, selector, values->pdata[i], name, number)) {
            g_hash_table_add(matching->log->matched, values->pdata[i]);
            kept = true;
        }
    }
    if (values && name && *name && g_hash_table_size(names) < MOST_NAMES_LOGGED &&
        !g_hash_table_contains(names, name))
        g_hash_table_add(names, g_strdup(name));
    return kept;
}

static bool string_is_kept(struct matching *matching, enum field_id selector, uint32_t string)
{
    return selector_keeps(matching, selector, string_at(matching->dictionary, string), 0);
}

bool selection_keeps_host(const struct selection *selection, struct selection_log *log,
                          const char *host)
{
    return selector_keeps(&(struct matching){selection->values, .log = log}, BY_HOST, host, 0);
}

static bool item_is_kept(struct matching *matching, enum field_id id, uint32_t item)
{
    const struct dictionary *dictionary = matching->dictionary;
    const struct field *field = &fields[id];

    if (field->table == FROM_TASK) {
        g_autofree char *name = derived_name(dictionary, task_at(dictionary, item), field->column);

        return selector_keeps(matching, id, name, 0);
    }
    const uint32_t value = table_at(&dictionary->tables[field->table], item)[field->column];

    return selector_keeps(matching, id, field_text(dictionary, id, value), value);
}

/* Every selector sees every item, so that the log can tell which of them is to blame. */
static bool *items_kept(struct matching *matching, enum part table)
{
    const uint32_t length = dictionary_length(matching->dictionary, table);
    bool *kept = memset(g_new(bool, length), true, length);

    for (enum field_id id = 0; id < FIELDS; id++) {
        const enum part own = fields[id].table == FROM_TASK ? TASKS : fields[id].table;

        for (uint32_t i = 0; matching->values[id] && own == table && i < length; i++)
            kept[i] &= item_is_kept(matching, id, i);
    }
    return kept;
}

bool *selection_apply_to_tasks(const struct selection *selection, struct selection_log *log,
                               const struct dictionary *dictionary)
{
    return items_kept(&(struct matching){selection->values, log, dictionary, NULL}, TASKS);
}

/* For each string, whether it is the name of a function that matches. Each is tried once. */
static bool *functions_kept(struct matching *matching)
{
    const struct dictionary *dictionary = matching->dictionary;
    g_autofree bool *tried = g_new0(bool, dictionary_length(dictionary, STRINGS));
    bool *kept = g_new0(bool, dictionary_length(dictionary, STRINGS));
    int64_t deadline = time_now(CLOCK_THREAD_CPUTIME_ID) + matching->log->regex_time_left;

    for (uint32_t i = 1; i < dictionary_length(dictionary, FRAMES) && !matching->error; i++) {
        const uint32_t name = frame_at(dictionary, i)->function;

        if (tried[name])
            continue;
        tried[name] = true;
        kept[name] = string_is_kept(matching, BY_FUNCTION, name);
        deadline += REGEX_TIME_PER_BYTE * (int64_t)(strlen(string_at(dictionary, name)) + 1) *
                    matching->values[BY_FUNCTION]->len;
        matching->log->regex_time_left =
            MIN(deadline - time_now(CLOCK_THREAD_CPUTIME_ID), REGEX_TIME);
        if (matching->log->regex_time_left < 0 && !matching->error)
            (void)fail(&matching->error, "it is too slow");
    }
    return kept;
}

/* For each stack, whether any of its functions matches. */
static bool *stacks_kept(struct matching *matching)
{
    const struct dictionary *dictionary = matching->dictionary;
    g_autofree bool *functions = functions_kept(matching);
    bool *kept = g_new0(bool, dictionary_length(dictionary, STACKS));

    for (uint32_t i = 1; i < dictionary_length(dictionary, STACKS); i++)
        kept[i] =
            kept[stack_at(dictionary, i)->callers] || functions[leaf_of(dictionary, i)->function];
    return kept;
}

bool *selection_apply(const struct selection *selection, struct selection_log *log,
                      const struct dictionary *dictionary, const bool *tasks, GError **error)
{
    struct matching matching = {selection->values, log, dictionary, NULL};
    g_autofree bool *waits = items_kept(&matching, WAITS);
    g_autofree bool *stacks = selection->values[BY_FUNCTION] ? stacks_kept(&matching) : NULL;
    g_autoptr(GError) cause = matching.error;

    if (cause) {
        (void)fail_usage(error, "--grep: the pattern backtracks too much on the names here; leave "
                                "out repeats of repeats, as in (a+)+, and needless .*");
        return NULL;
    }
    bool *kept = items_kept(&matching, KEYS);

    for (uint32_t i = 0; i < dictionary_length(dictionary, KEYS); i++) {
        const struct key *key = key_at(dictionary, i);

        kept[i] &= tasks[key->task] && waits[key->wait] && (!stacks || stacks[key->stack]);
        if (selection->values[BY_CONTEXT])
            kept[i] &= selector_keeps(&matching, BY_CONTEXT,
                                      context_name(leaf_of(dictionary, key->stack)->context), 0);
    }
    return kept;
}
