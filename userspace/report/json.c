/* JSON for scripts. Rows are printed one at a time, so memory does not grow with the output. */
#include "base/when.h"
#include "profile/context.h"
#include "report/report.h"

#include <json-c/json.h>

#define SCHEMA 1

static void json_complete(struct grouping *by, enum shape shape)
{
    static const char *const of_waits[SHAPES] = {[SHAPE_LOCK] =
                                                     "lock_type,lock,instance,caller,owner",
                                                 [SHAPE_OFFCPU] = "state,caller",
                                                 [SHAPE_FUTEX] = "lock_type,lock,instance,caller"};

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

static json_object *text_taken(char *text)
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

static json_object *stack_json(const struct view *view, uint32_t stack)
{
    const struct dictionary *dictionary = &view->dictionary;
    json_object *frames = json_object_new_array();

    for (; stack; stack = stack_at(dictionary, stack)->callers) {
        const struct frame *frame = leaf_of(dictionary, stack);
        json_object *out = json_object_new_object();

        put(out, "function", string_json(view, frame->function));
        put(out, "file", string_json(view, file_at(dictionary, frame->file)->path));
        put(out, "context", json_object_new_string(context_name(frame->context)));
        json_object_array_add(frames, out);
    }
    return frames;
}

static json_object *value_json(const struct view *view, enum field_id field, uint32_t value)
{
    switch (fields[field].type) {
    case FIELD_NUMBER:
        return value ? json_object_new_uint64(value) : NULL;
    case FIELD_NAME:
        return value ? string_json(view, value) : NULL;
    case FIELD_FLAG:
        return json_object_new_boolean(value != 0);
    case FIELD_STACK:
        return stack_json(view, value);
    case FIELD_TIME:
        return text_taken(when_iso(view_time(view, value)));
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

static void row_print(const struct report *report, const struct group *row, enum kind kind)
{
    json_object *out = json_object_new_object();

    amount_put(out, &row->amount, kind);
    if (grouping_find(&report->by, BY_FUNCTION) >= 0)
        put(out, "inclusive", json_object_new_uint64(row->inclusive));
    for (uint32_t i = 0; i < report->by.length; i++)
        put(out, fields[report->by.by[i]].name,
            value_json(report->view, report->by.by[i], row->values[i]));
    fputs(json_text(out), report->out);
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

static void profile_print(const struct report *report, const struct view_profile *profile)
{
    const struct view *view = report->view;
    const struct profile *about = &profile->about;
    g_autoptr(GArray) rows = report_rows(report, profile, report->top);
    json_object *out = json_object_new_object();

    put(out, "name", string_json(view, about->name));
    put(out, "event", string_json(view, about->event));
    put(out, "filter", about->filter ? string_json(view, about->filter) : NULL);
    put(out, "unit", json_object_new_string(about->unit == UNIT_EVENTS ? "events" : "nanoseconds"));
    put(out, "covered", json_object_new_uint64(profile->covered));
    amount_put(out, &profile->selected, about->kind);
    put(out, "total_all", json_object_new_uint64(profile->total_all));
    put(out, "filtered", json_object_new_uint64(about->filtered));
    put(out, "degraded", causes_json(view, about->degraded));
    put(out, "lost", causes_json(view, about->lost));
    object_begin(report->out, out, "rows");
    for (guint i = 0; i < rows->len; i++) {
        fputs(i ? ",\n" : "\n", report->out);
        row_print(report, &g_array_index(rows, struct group, i), about->kind);
    }
    fputs("]}", report->out);
}

static void json_print(const struct report *report)
{
    const struct view *view = report->view;
    json_object *out = json_object_new_object();
    json_object *hosts = json_object_new_array();
    json_object *skipped = json_object_new_array();

    for (guint i = 0; i < view->hosts->len; i++)
        json_object_array_add(hosts, string_json(view, g_array_index(view->hosts, uint32_t, i)));
    for (guint i = 0; i < view->skipped->len; i++)
        json_object_array_add(skipped, text_taken(g_utf8_make_valid(view->skipped->pdata[i], -1)));
    put(out, "schema", json_object_new_int(SCHEMA));
    put(out, "start", view->windows ? text_taken(when_iso(view->start)) : NULL);
    put(out, "end", view->windows ? text_taken(when_iso(view->end)) : NULL);
    put(out, "windows", json_object_new_uint64(view->windows));
    put(out, "hosts", hosts);
    put(out, "skipped", skipped);
    object_begin(report->out, out, "profiles");
    for (guint i = 0; i < view->profiles->len; i++) {
        const struct report own = report_for(report, &json_format, view->profiles->pdata[i]);

        fputs(i ? ",\n" : "\n", report->out);
        profile_print(&own, view->profiles->pdata[i]);
    }
    fputs("]}\n", report->out);
}

const struct format json_format = {"json", ".json", false, json_complete, json_print};
