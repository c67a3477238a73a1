#include "query/view.h"

#include "base/times.h"

/* The waits that were open at the end of one capture's latest window so far. */
struct ending {
    uint64_t sequence;
    GArray *open; /* of struct summary_row, whose key is a cell */
};

/* Where a key's last row went. Most of a file's rows go to the same place again. */
struct shortcut {
    const struct view_profile *sum;
    uint32_t place;
};

/* One summary on its way into a view. */
struct input {
    struct view *view;
    struct import import;
    bool *kept;                 /* for each of its keys */
    struct shortcut *shortcuts; /* the same */
};

static void ending_clear(void *ending)
{
    g_clear_pointer(&((struct ending *)ending)->open, g_array_unref);
}

static struct view_profile *view_profile_new(struct input *input, const struct profile *about)
{
    struct view_profile *sum = g_new0(struct view_profile, 1);

    profile_init(&sum->about);
    import_definition(&input->import, &sum->about, about);
    sum->rank = UINT32_MAX;
    sum->covered_at = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    table_init(&sum->keys, TABLE_WIDTH(struct view_key));
    sum->amounts = g_array_new(FALSE, TRUE, sizeof(struct amount));
    table_init(&sum->streams, 3);
    sum->endings = g_array_new(FALSE, TRUE, sizeof(struct ending));
    g_array_set_clear_func(sum->endings, ending_clear);
    g_ptr_array_add(input->view->profiles, sum);
    return sum;
}

static void view_profile_free(void *item)
{
    struct view_profile *profile = item;

    profile_clear(&profile->about);
    g_array_unref(profile->covered_at);
    table_clear(&profile->keys);
    g_array_unref(profile->amounts);
    table_clear(&profile->streams);
    g_array_unref(profile->endings);
    g_free(profile);
}

struct view *view_new(const struct view_options *options)
{
    static const struct selection everything;
    struct view *view = g_new0(struct view, 1);

    view->options = *options;
    if (!options->selection)
        view->options.selection = &everything;
    dictionary_init(&view->dictionary);
    table_init(&view->times, TABLE_WIDTH(int64_t) + 1);
    view->cgroup_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    view->commands = true;
    view->hosts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    view->profiles = g_ptr_array_new_with_free_func(view_profile_free);
    view->skipped = g_ptr_array_new_with_free_func(g_free);
    view->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    window_ids_init(&view->seen);
    return view;
}

void view_free(struct view *view)
{
    dictionary_clear(&view->dictionary);
    table_clear(&view->times);
    g_array_unref(view->cgroup_ids);
    g_array_unref(view->hosts);
    g_ptr_array_unref(view->profiles);
    g_ptr_array_unref(view->skipped);
    g_hash_table_unref(view->names);
    table_clear(&view->seen);
    g_free(view);
}

bool view_needs_stacks(const struct view *view)
{
    GPtrArray *const *values = view->options.selection->values;

    return !grouping_projection(&view->options.detail).dropped[KEYS] || values[SELECT_GREP] ||
           values[SELECT_CONTEXT];
}

int64_t view_time(const struct view *view, uint32_t time)
{
    int64_t when;

    memcpy(&when, table_at(&view->times, time), sizeof(when));
    return when;
}

static uint32_t view_add_time(struct view *view, const struct window *window)
{
    const int64_t step = view->options.step;
    const int64_t when = step ? time_floor(window_midpoint(window), step) : window->start;

    return table_intern(&view->times, (uint32_t[]){when, (uint64_t)when >> 32, 1});
}

static struct view_profile *view_profile_for(struct input *input, const struct profile *profile)
{
    const GPtrArray *profiles = input->view->profiles;
    struct profile wanted;

    import_definition(&input->import, &wanted, profile);
    for (guint i = 0; i < profiles->len; i++) {
        struct view_profile *sum = profiles->pdata[i];

        if (profile_is_like(&sum->about, &wanted) && sum->about.event == wanted.event) {
            if (sum->about.period != profile->period)
                sum->about.period = 0;
            return sum;
        }
    }
    return view_profile_new(input, profile);
}

/*
 * A wait that is open at the end of ten windows in a row is still one wait. So of the windows that
 * are summed, only a capture's latest counts. Returns NULL for any other.
 */
static GArray *view_replace_ending(struct view_profile *sum, const struct window_id *id,
                                   uint32_t time)
{
    const uint32_t stream =
        table_intern(&sum->streams, (uint32_t[]){id->capture, id->capture >> 32, time});
    struct ending *ending = ARRAY_AT(sum->endings, struct ending, stream);

    if (!ending->open)
        ending->open = g_array_new(FALSE, FALSE, sizeof(struct summary_row));
    if (ending->sequence > id->sequence)
        return NULL;
    for (guint i = 0; i < ending->open->len; i++) {
        const struct summary_row *open = &g_array_index(ending->open, struct summary_row, i);

        g_array_index(sum->amounts, struct amount, open->key).open -= open->amount.open;
        sum->selected.open -= open->amount.open;
    }
    ending->sequence = id->sequence;
    return g_array_set_size(ending->open, 0);
}

/* `cell` has the key that the intake's source gives it. Returns the index of ours. */
static uint32_t view_add_amount(struct input *input, struct view_profile *sum,
                                struct view_key place, const struct amount *amount)
{
    struct shortcut *last = &input->shortcuts[place.key];

    if (last->sum != sum || view_key_at(sum, last->place)->time != place.time ||
        view_key_at(sum, last->place)->host != place.host) {
        place.key = import_item(&input->import, KEYS, place.key);
        *last = (struct shortcut){sum, table_intern(&sum->keys, &place)};
    }
    amount_add(ARRAY_AT(sum->amounts, struct amount, last->place), amount);
    amount_add(&sum->selected, amount);
    return last->place;
}

static void view_add_profile(struct input *input, struct view_profile *sum,
                             const struct window *window, const struct profile *profile,
                             struct view_key place)
{
    GArray *ending =
        profile->kind == KIND_WAITS ? view_replace_ending(sum, &window->id, place.time) : NULL;

    sum->covered += window->duration;
    *ARRAY_AT(sum->covered_at, uint64_t, place.time) += window->duration;
    import_losses(&input->import, &sum->about, profile);
    for (guint i = 0; i < profile->rows->len; i++) {
        struct summary_row row = g_array_index(profile->rows, struct summary_row, i);

        sum->total_all += row.amount.total;
        if (!input->kept[row.key])
            continue;
        if (!ending)
            row.amount.open = 0;
        place.key = row.key;
        row.key = view_add_amount(input, sum, place, &row.amount);
        if (row.amount.open)
            g_array_append_val(ending, row);
    }
}

static int string_compare(const void *a, const void *b, void *dictionary)
{
    return strcmp(string_at(dictionary, *(const uint32_t *)a),
                  string_at(dictionary, *(const uint32_t *)b));
}

static void view_add_host(struct view *view, uint32_t host)
{
    for (guint i = 0; i < view->hosts->len; i++)
        if (g_array_index(view->hosts, uint32_t, i) == host)
            return;
    g_array_append_val(view->hosts, host);
    g_array_sort_with_data(view->hosts, string_compare, &view->dictionary);
}

static void view_add_window(struct input *input, const struct window *window)
{
    struct view *view = input->view;
    const struct view_options *options = &view->options;
    const uint32_t host = import_item(&input->import, STRINGS, window->host);
    struct view_key place = {0};

    view->start = view->windows ? MIN(view->start, window->start) : window->start;
    view->end = MAX(view->end, window->end);
    view->windows++;
    view->commands &= window->command;
    view->duration += window->duration;
    view->cost = (struct cost){view->cost.loop + window->cost.loop,
                               view->cost.programs + window->cost.programs,
                               MAX(view->cost.memory, window->cost.memory)};
    view_add_host(view, host);
    if (grouping_has(&options->detail, BY_HOST))
        place.host = host;
    if (grouping_has(&options->detail, BY_TIME))
        place.time = view_add_time(view, window);
    for (guint i = 0; i < window->profiles->len; i++) {
        const struct profile *profile = window->profiles->pdata[i];
        const char *name = string_at(input->import.from, profile->name);

        if (!g_hash_table_contains(view->names, name))
            g_hash_table_add(view->names, g_strdup(name));
        if (options->event && g_ascii_strcasecmp(options->event, name))
            continue;
        struct view_profile *sum = view_profile_for(input, profile);

        sum->rank = MIN(sum->rank, i);
        view_add_profile(input, sum, window, profile, place);
    }
}

static void input_begin(struct input *input, struct view *view, const struct dictionary *from)
{
    struct projection projection = grouping_projection(&view->options.detail);

    if (view->options.build_ids)
        projection.dropped[FILES] = 0;
    input->view = view;
    input->kept = selection_apply(view->options.selection, from);
    input->shortcuts = g_new0(struct shortcut, dictionary_length(from, KEYS));
    import_init(&input->import, from, &view->dictionary, &projection);
}

static void input_end(struct input *input)
{
    struct view *view = input->view;
    struct dictionary *dictionary = &view->dictionary;

    import_clear(&input->import);
    g_free(input->kept);
    g_free(input->shortcuts);
    for (uint32_t i = view->cgroup_ids->len; i < CGROUP_IDS * dictionary_length(dictionary, TASKS);
         i++) {
        g_autofree char *name = cgroup_id_of(
            string_at(dictionary, task_at(dictionary, i / CGROUP_IDS)->cgroup), i % CGROUP_IDS);

        *ARRAY_AT(view->cgroup_ids, uint32_t, i) = dictionary_add_string(dictionary, name);
    }
}

static int profile_compare(const void *a, const void *b, void *dictionary)
{
    const struct view_profile *left = *(void *const *)a, *right = *(void *const *)b;
    int order = COMPARE(left->rank, right->rank);

    if (!order)
        order = string_compare(&left->about.name, &right->about.name, dictionary);
    if (!order)
        order = string_compare(&left->about.event, &right->about.event, dictionary);
    return order ? order : string_compare(&left->about.filter, &right->about.filter, dictionary);
}

void view_add(struct view *view, const struct summary *summary, const GPtrArray *windows)
{
    const struct dictionary *from = &summary->dictionary;
    struct input input;

    input_begin(&input, view, from);
    for (guint i = 0; i < windows->len; i++) {
        const struct window *window = windows->pdata[i];

        if (selection_keeps_host(view->options.selection, string_at(from, window->host)) &&
            window_ids_add(&view->seen, &window->id))
            view_add_window(&input, window);
    }
    input_end(&input);
    for (guint i = 0; i < view->profiles->len; i++) {
        const struct profile *about = &((struct view_profile *)view->profiles->pdata[i])->about;

        /* A cause starts with its name. */
        g_array_sort_with_data(about->degraded, string_compare, &view->dictionary);
        g_array_sort_with_data(about->lost, string_compare, &view->dictionary);
    }
    g_ptr_array_sort_with_data(view->profiles, profile_compare, &view->dictionary);
}

void view_absorb(struct view *view, const struct view *other)
{
    struct input input;

    input_begin(&input, view, &other->dictionary);
    for (guint i = 0; i < other->profiles->len; i++) {
        const struct view_profile *from = other->profiles->pdata[i];
        struct view_profile *sum = view_profile_new(&input, &from->about);

        sum->covered = from->covered;
        sum->total_all = from->total_all;
        import_losses(&input.import, &sum->about, &from->about);
        for (uint32_t j = 0; j < from->amounts->len; j++) {
            const struct view_key *place = view_key_at(from, j);
            const uint32_t host = import_item(&input.import, STRINGS, place->host);

            view_add_amount(&input, sum, (struct view_key){place->key, host, 0},
                            amount_at(from, j));
        }
    }
    for (guint i = 0; i < other->hosts->len; i++)
        view_add_host(
            view, import_item(&input.import, STRINGS, g_array_index(other->hosts, uint32_t, i)));
    if (other->windows) {
        view->start = view->windows ? MIN(view->start, other->start) : other->start;
        view->end = MAX(view->end, other->end);
        view->windows += other->windows;
    }
    input_end(&input);
}
