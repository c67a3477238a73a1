#include "clickhouse/keys.h"

#include "clickhouse/schema.h"

struct key_columns keys_add_place(struct select *select, const struct view *view, const char *time)
{
    const struct view_options *options = &view->options;
    const bool by_time = grouping_has(&options->detail, BY_TIME);
    struct key_columns columns;

    memset(&columns, 0xff, sizeof(columns));
    if (by_time) {
        columns.time = select_add(select, COLUMN_KEY, "%s", time);
        columns.midpoint = select_add(select, COLUMN_NUMBER, "toUInt64(min(first_midpoint))");
    }
    if (grouping_has(&options->detail, BY_HOST) || (by_time && options->host_steps))
        columns.host = select_add(select, COLUMN_KEY | COLUMN_TEXT, "host");
    return columns;
}

void keys_add_fields(struct key_columns *columns, struct select *select, const struct grouping *by,
                     const struct selection *selection)
{
    struct grouping used = *by;

    for (enum field_id field = 0; selection && field < FIELDS; field++)
        if (selection->values[field] || selection->excluded[field])
            grouping_add(&used, field);
    for (enum field_id field = 0; field < FIELDS; field++) {
        const unsigned kind = fields[field].type == FIELD_NUMBER ? COLUMN_NUMBER : COLUMN_TEXT;

        if (schema_column(field) && grouping_has(by, field))
            columns->fields[field] =
                select_add(select, kind | COLUMN_KEY, "%s", schema_column(field));
        else if (schema_column(field) && grouping_has_source(&used, field))
            columns->fields[field] = select_add(select, kind, "any(%s)", schema_column(field));
    }
}

char *keys_list(const struct grouping *by)
{
    GString *list = g_string_new(", host, start, first_midpoint");

    for (enum field_id field = 0; field < FIELDS; field++)
        if (schema_column(field) && grouping_has(by, field))
            g_string_append_printf(list, ", %s", schema_column(field));
    return g_string_free(list, FALSE);
}

struct sum_place keys_read_place(const struct key_columns *columns, const struct select *select,
                                 const struct view *view)
{
    struct sum_place place = {0};

    if (columns->time != NO_COLUMN)
        place.when = view->options.step
                         ? view_step_start(view, select_time(select, columns->midpoint))
                         : select_time(select, columns->time);
    if (columns->host != NO_COLUMN)
        place.host = select_value(select, columns->host);
    return place;
}

static uint32_t value_read(const struct select *select, guint column, enum field_type type)
{
    if (type != FIELD_FLAG && type != FIELD_ANSWER)
        return select_value(select, column);
    const bool yes = g_str_equal(select_text(select, column), "true");

    if (type == FIELD_FLAG)
        return yes;
    return yes ? ANSWER_YES : select_value(select, column) ? ANSWER_NO : ANSWER_UNKNOWN;
}

struct key keys_read(const struct key_columns *columns, const struct select *select,
                     struct dictionary *dictionary)
{
    uint32_t items[TABLES][WIDEST_TABLE] = {0};
    struct key key;

    for (enum field_id id = 0; id < FIELDS; id++)
        if (columns->fields[id] != NO_COLUMN && fields[id].table < TABLES)
            items[fields[id].table][fields[id].column] =
                value_read(select, columns->fields[id], fields[id].type);
    memcpy(&key, items[KEYS], sizeof(key));
    key.task = dictionary_add(dictionary, TASKS, items[TASKS]);
    key.wait = dictionary_add(dictionary, WAITS, items[WAITS]);
    return key;
}
