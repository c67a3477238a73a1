/* JSON for scripts. Rows are printed one at a time, so memory does not grow with the output. */
#include "report/json.h"

#include "base/times.h"
#include "report/report.h"
#include "summary/context.h"

static void json_complete(struct report *report, enum shape shape)
{
    static const char *const of_waits[SHAPES] = {[SHAPE_LOCK] =
                                                     "lock_type,lock,instance,caller,owner",
                                                 [SHAPE_OFFCPU] = "state,caller",
                                                 [SHAPE_FUTEX] = "lock_type,lock,instance,caller"};

    struct grouping *by = &report->by;

    if (!by->length && report->of_changes)
        grouping_parse(by, shape == SHAPE_SAMPLES ? "function" : "lock_type,lock,state,caller",
                       NULL);
    if (by->length)
        return;
    grouping_parse(by, "pid,tid,process,thread,cgroup", NULL);
    if (of_waits[shape])
        grouping_parse(by, of_waits[shape], NULL);
    grouping_parse(by, "truncated,stack", NULL);
}

static void put(json_object *object, const char *name, json_object *value)
{
    json_object_object_add(object, name, value);
}

json_object *json_take_text(char *text)
{
    json_object *value = json_object_new_string(text);

    g_free(text);
    return value;
}

static json_object *string_json(const struct view *view, uint32_t string)
{
    return json_object_new_string(string_at(&view->dictionary, string));
}

static const char *json_text(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

/* Prints and frees an object, but leaves it open, in the middle of a last member that is a list. */
static void object_begin(FILE *out, json_object *object, const char *list)
{
    const char *text = json_text(object);

    fprintf(out, "%.*s,\"%s\":[", (int)strlen(text) - 1, text, list);
    json_object_put(object);
}

static json_object *stack_json(const struct report *report, uint32_t stack)
{
    const struct view *view = report->view;
    const struct dictionary *dictionary = &view->dictionary;
    json_object *frames = json_object_new_array();

    for (; stack; stack = stack_at(dictionary, stack)->callers) {
        const struct frame *frame = leaf_of(dictionary, stack);
        json_object *out = json_object_new_object();

        put(out, "function", string_json(view, frame->function));
        put(out, "file", string_json(view, file_at(dictionary, frame->file)->path));
        put(out, "context", json_object_new_string(context_name(frame->context)));
        if (report->lines) {
            put(out, "source", frame->source ? string_json(view, frame->source) : NULL);
            put(out, "line", frame->line ? json_object_new_uint64(frame->line) : NULL);
            put(out, "inlined", json_object_new_boolean(frame->inlined != 0));
        }
        json_object_array_add(frames, out);
    }
    return frames;
}

static json_object *value_json(const struct report *report, enum field_id field, uint32_t value)
{
    const struct view *view = report->view;

    switch (fields[field].type) {
    case FIELD_NUMBER:
        return value ? json_object_new_uint64(value) : NULL;
    case FIELD_NAME:
        return value ? string_json(view, value) : NULL;
    case FIELD_FLAG:
        return json_object_new_boolean(value != 0);
    case FIELD_STACK:
        return stack_json(report, value);
    case FIELD_TIME:
        return json_take_text(time_iso(view_time(view, value)));
    default:
        return json_object_new_string(group_text(view, field, value));
    }
}

static void amount_put(json_object *out, const struct amount *amount, enum kind kind)
{
    put(out, "count", json_object_new_uint64(amount->count));
    put(out, "total", json_object_new_uint64(amount->total));
    if (kind != KIND_WAITS)
        return;
    put(out, "min", amount->count ? json_object_new_uint64(amount->min) : NULL);
    put(out, "max", amount->count ? json_object_new_uint64(amount->max) : NULL);
    put(out, "open", json_object_new_uint64(amount->open));
}

static void change_put(json_object *out, const struct change *change)
{
    put(out, "base", json_object_new_double(change->normalized[BASE]));
    put(out, "new", json_object_new_double(change->normalized[NEW]));
    put(out, "delta", json_object_new_double(change_delta(change)));
    put(out, "significant", json_object_new_boolean(change->significant));
    put(out, "base_count", json_object_new_uint64(change->amounts[BASE].count));
    put(out, "base_total", json_object_new_uint64(change->amounts[BASE].total));
}

/* Adds the keys to a row, then prints and frees it. */
static void row_print(const struct report *report, json_object *out, const uint32_t *values,
                      bool first)
{
    for (uint32_t i = 0; i < report->by.length; i++)
        put(out, fields[report->by.by[i]].name, value_json(report, report->by.by[i], values[i]));
    fprintf(report->out, "%s\n%s", first ? "" : ",", json_text(out));
    json_object_put(out);
}

static json_object *causes_json(const struct view *view, const GArray *causes)
{
    json_object *out = json_object_new_object();

    for (guint i = 0; i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);

        put(out, string_at(&view->dictionary, cause->name), json_object_new_uint64(cause->count));
    }
    return out;
}

json_object *json_profile(const struct view *view, const struct view_profile *profile)
{
    const struct profile *about = &profile->about;
    json_object *out = json_object_new_object();

    put(out, "name", string_json(view, about->name));
    put(out, "event", string_json(view, about->event));
    put(out, "filter", about->filter ? string_json(view, about->filter) : NULL);
    put(out, "unit", json_object_new_string(report_unit(about)));
    put(out, "covered", json_object_new_uint64(profile->covered));
    amount_put(out, &profile->selected, about->kind);
    put(out, "total_all", json_object_new_uint64(profile->total_all));
    put(out, "filtered", json_object_new_uint64(about->filtered));
    put(out, "degraded", causes_json(view, about->degraded));
    put(out, "lost", causes_json(view, about->lost));
    return out;
}

static void profile_print(const struct report *report, guint index)
{
    const struct view_profile *profile = report->view->profiles->pdata[index];
    const struct report own = report_for(report, &json_format, profile);
    g_autoptr(GArray) rows = report_rows(&own, profile, own.top);

    object_begin(own.out, json_profile(own.view, profile), "rows");
    for (guint i = 0; i < rows->len; i++) {
        const struct result_row *row = &g_array_index(rows, struct result_row, i);
        json_object *out = json_object_new_object();

        amount_put(out, &row->amount, profile->about.kind);
        if (grouping_has(&own.by, BY_FUNCTION))
            put(out, "inclusive", json_object_new_uint64(row->inclusive));
        row_print(&own, out, row->values, !i);
    }
}

static void pair_print(const struct report *report, guint index)
{
    const struct pair *pair = &g_array_index(report->comparison->pairs, struct pair, index);
    const struct report own = report_for(report, &json_format, pair->profiles[NEW]);
    const struct change whole = comparison_whole(own.comparison, pair);
    g_autoptr(GArray) rows = report_changes(&own, pair, own.top);
    json_object *profile = json_profile(own.view, pair->profiles[NEW]);

    change_put(profile, &whole);
    put(profile, "base_covered", json_object_new_uint64(pair->profiles[BASE]->covered));
    object_begin(own.out, profile, "rows");
    for (guint i = 0; i < rows->len; i++) {
        const struct change *row = &g_array_index(rows, struct change, i);
        json_object *out = json_object_new_object();

        amount_put(out, &row->amounts[NEW], pair->profiles[NEW]->about.kind);
        change_put(out, row);
        row_print(&own, out, row->values, !i);
    }
}

json_object *json_span(json_object *out, const struct view *view)
{
    put(out, "start", view->windows ? json_take_text(time_iso(view->start)) : NULL);
    put(out, "end", view->windows ? json_take_text(time_iso(view->end)) : NULL);
    put(out, "windows", json_object_new_uint64(view->windows));
    return out;
}

static void json_print(const struct report *report)
{
    const struct view *view = report->view;
    const struct comparison *comparison = report->comparison;
    json_object *out = json_object_new_object();
    json_object *hosts = json_object_new_array();
    json_object *skipped = json_object_new_array();

    for (guint i = 0; i < view->hosts->len; i++)
        json_object_array_add(hosts, string_json(view, g_array_index(view->hosts, uint32_t, i)));
    for (guint i = 0; i < view->skipped->len; i++)
        json_object_array_add(skipped,
                              json_take_text(g_utf8_make_valid(view->skipped->pdata[i], -1)));
    put(out, "schema", json_object_new_int(JSON_SCHEMA));
    json_span(out, view);
    put(out, "hosts", hosts);
    put(out, "skipped", skipped);
    if (comparison) {
        put(out, "normalize",
            json_object_new_string(normalization_names[comparison->normalization]));
        put(out, "base", json_span(json_object_new_object(), comparison->originals[BASE]));
        put(out, "new", json_span(json_object_new_object(), comparison->originals[NEW]));
    }
    object_begin(report->out, out, "profiles");
    for (guint i = 0; i < (comparison ? comparison->pairs->len : view->profiles->len); i++) {
        fputs(i ? ",\n" : "\n", report->out);
        (comparison ? pair_print : profile_print)(report, i);
        fputs("]}", report->out);
    }
    fputs("]}\n", report->out);
}

const struct format json_format = {.name = "json",
                                   .endings = {".json"},
                                   .complete = json_complete,
                                   .print = json_print,
                                   .print_changes = json_print};
