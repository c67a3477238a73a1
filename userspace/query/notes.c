#include "query/notes.h"

#include "base/spelling.h"
#include "base/times.h"
#include "base/units.h"

#define NOTE(...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

/* What to say if a value matches nothing. Those without are true zeros: it just did not happen. */
static const struct {
    const char *nothing, *key;
} misses[SELECTORS] = {
    [SELECT_PID] = {"no process has the PID", "pid"},
    [SELECT_TID] = {"no thread has the ID", "tid"},
    [SELECT_PROCESS] = {"no process is named", "process"},
    [SELECT_THREAD] = {"no thread is named", "thread"},
    [SELECT_CGROUP] = {"no cgroup matches", "cgroup"},
    [SELECT_UNIT] = {"no unit is named", "unit"},
    [SELECT_POD] = {"no pod matches", "pod"},
    [SELECT_CONTAINER] = {"no container matches", "container"},
    [SELECT_HOST] = {"no window is from the host", "host"},
    [SELECT_LOCK] = {"no lock is named", "lock"},
    [SELECT_GREP] = {"no function matches", "function"},
};

static int name_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *advice_among(const char *word, GHashTable *set, const char *otherwise)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GHashTableIter each;
    void *name;

    for (g_hash_table_iter_init(&each, set); g_hash_table_iter_next(&each, &name, NULL);)
        g_ptr_array_add(names, name);
    g_ptr_array_sort(names, name_compare);
    return spelling_advice(word, names, otherwise);
}

/* With `event` NULL, any profile of waits will do. */
static bool view_has_waits(const struct view *view, const char *event)
{
    for (guint i = 0; i < view->profiles->len; i++) {
        const struct profile *about =
            &((const struct view_profile *)view->profiles->pdata[i])->about;

        if (about->kind == KIND_WAITS &&
            (!event || g_str_equal(string_at(&view->dictionary, about->event), event)))
            return true;
    }
    return false;
}

/* Returns a bit for each selector that has nothing to work on. */
static uint32_t uncaptured_note(GPtrArray *notes, const struct view *view,
                                const struct grouping *by)
{
    const bool locks = view_has_waits(view, "lock");
    const struct {
        enum selector selector;
        enum field_id field;
        bool present;
        const char *needs;
    } details[] = {
        {SELECT_STATE, BY_STATE, view_has_waits(view, "offcpu"), "-e offcpu"},
        {SELECT_LOCK, BY_LOCK, locks, "-e lock"},
        {SELECT_TID, BY_TID, view->tids, "--per-thread"},
        {SELECTORS, BY_OWNER, locks, "-e lock"},
        {SELECTORS, BY_LOCK_TYPE, locks || view_has_waits(view, "futex"), "-e lock or -e futex"},
        {SELECTORS, BY_CALLER, view_has_waits(view, NULL), "-e lock, offcpu or futex"},
        {SELECTORS, BY_INSTANCE, view->instances, "--per-lock"},
    };
    uint32_t explained = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        const bool selects =
            details[i].selector < SELECTORS && view->options.selection->values[details[i].selector];

        if (details[i].present || (!selects && !grouping_has(by, details[i].field)))
            continue;
        NOTE("no row here has a %s: that takes a capture with %s%s", fields[details[i].field].name,
             details[i].needs, view->options.event ? ", and that profile after -e" : "");
        explained |= 1U << details[i].selector;
    }
    return explained;
}

static void misses_note(GPtrArray *notes, const struct view *view, enum selector selector)
{
    const GPtrArray *values = view->options.selection->values[selector];
    g_autofree char *otherwise =
        g_strdup_printf("see those there are with --by %s", misses[selector].key);

    for (guint i = 0; values && i < values->len; i++) {
        const struct selector_value *value = values->pdata[i];

        if (g_hash_table_contains(view->log.matched, value))
            continue;
        g_autofree char *advice = advice_among(value->typed, view->log.names[selector], otherwise);

        NOTE("%s '%s' here; %s", misses[selector].nothing, value->typed, advice);
    }
}

static void selection_note(GPtrArray *notes, const struct view *view, const struct grouping *by)
{
    const guint before = notes->len;
    const uint32_t explained = uncaptured_note(notes, view, by);
    bool selected = false, there = false;

    for (enum selector selector = 0; selector < SELECTORS; selector++)
        if (misses[selector].nothing && !(explained >> selector & 1))
            misses_note(notes, view, selector);
    for (guint i = 0; i < view->profiles->len; i++) {
        const struct view_profile *profile = view->profiles->pdata[i];

        selected |= !amount_is_empty(&profile->selected);
        there |= profile->total_all != 0;
    }
    if (there && !selected && notes->len == before)
        NOTE("no row in that range passes all of the options that select rows");
}

static void profiles_note(GPtrArray *notes, const struct view *view)
{
    for (guint i = 1; i < view->profiles->len; i++) {
        const uint32_t name = ((const struct view_profile *)view->profiles->pdata[i])->about.name;
        guint earlier = 0;

        for (guint j = 0; j < i; j++)
            earlier += ((const struct view_profile *)view->profiles->pdata[j])->about.name == name;
        if (earlier == 1)
            NOTE("the profiles named %s differ in event or filter, so they are not added up; "
                 "narrow the range or the paths to get one",
                 string_at(&view->dictionary, name));
    }
}

static void overlap_note(GPtrArray *notes, const struct view *view)
{
    struct span when;
    const struct seen_process *process = captures_find_overlap(&view->captures, &when);
    g_autofree char *span = process ? time_span(when.start, when.end) : NULL;

    if (process)
        NOTE("two captures overlap: both profiled %s from %s, so what they both saw counts twice; "
             "name only one of them",
             string_at(&view->dictionary, process->name), span);
}

/* Windows are never quite as long as they are meant to be. */
static void step_note(GPtrArray *notes, const struct view *view, int64_t step)
{
    g_autofree char *longest = duration_text(view->longest);

    if (step &&
        (view->longest / 2 > step || view->duration / view->windows > (uint64_t)(step + step / 10)))
        NOTE("--step is shorter than the windows, which last up to %s, and each counts whole in "
             "the step that holds its midpoint; give a longer step, or capture with a shorter "
             "--window",
             longest);
}

GPtrArray *notes_about(const struct view *view, const struct grouping *by, int64_t step)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

    if (!view->windows) {
        if (g_hash_table_size(view->log.names[SELECT_HOST]))
            misses_note(notes, view, SELECT_HOST);
    } else if (!view->profiles->len && view->options.event) {
        g_autofree char *advice = advice_among(view->options.event, view->names, NULL);

        NOTE("no profile is named '%s' here; %s", view->options.event, advice);
    } else {
        profiles_note(notes, view);
        selection_note(notes, view, by);
        overlap_note(notes, view);
        step_note(notes, view, step);
    }
    return notes;
}
