#include "query/fields.h"
#include "base/spelling.h"
#include "query/cgroup_ids.h"

const struct field fields[FIELDS] = {
    [BY_FUNCTION] = {"function", FIELD_TEXT, FRAMES, COLUMN(frame, function)},
    [BY_FILE] = {"file", FIELD_TEXT, FILES, COLUMN(file, path)},
    [BY_CONTEXT] = {"context", FIELD_CONTEXT, FRAMES, COLUMN(frame, context)},
    [BY_SOURCE] = {"source", FIELD_NAME, FRAMES, COLUMN(frame, source)},
    [BY_LINE] = {"line", FIELD_NUMBER, FRAMES, COLUMN(frame, line)},
    [BY_STACK] = {"stack", FIELD_STACK, KEYS, COLUMN(key, stack)},
    [BY_PROCESS] = {"process", FIELD_TEXT, TASKS, COLUMN(task, process)},
    [BY_PID] = {"pid", FIELD_NUMBER, TASKS, COLUMN(task, pid)},
    [BY_THREAD] = {"thread", FIELD_TEXT, TASKS, COLUMN(task, thread)},
    [BY_TID] = {"tid", FIELD_NUMBER, TASKS, COLUMN(task, tid)},
    [BY_CGROUP] = {"cgroup", FIELD_TEXT, TASKS, COLUMN(task, cgroup)},
    [BY_UNIT] = {"unit", FIELD_NAME, FROM_CGROUP, CGROUP_UNIT},
    [BY_POD] = {"pod", FIELD_NAME, FROM_CGROUP, CGROUP_POD},
    [BY_CONTAINER] = {"container", FIELD_NAME, FROM_CGROUP, CGROUP_CONTAINER},
    [BY_HOST] = {"host", FIELD_TEXT, FROM_WINDOW, 0},
    [BY_TIME] = {"time", FIELD_TIME, FROM_WINDOW, 0},
    [BY_LOCK_TYPE] = {"lock_type", FIELD_NAME, WAITS, COLUMN(wait, lock_type)},
    [BY_LOCK] = {"lock", FIELD_TEXT, WAITS, COLUMN(wait, lock)},
    [BY_INSTANCE] = {"instance", FIELD_NUMBER, WAITS, COLUMN(wait, instance)},
    [BY_CALLER] = {"caller", FIELD_NAME, WAITS, COLUMN(wait, caller)},
    [BY_OWNER] = {"owner", FIELD_NAME, WAITS, COLUMN(wait, owner)},
    [BY_STATE] = {"state", FIELD_NAME, WAITS, COLUMN(wait, state)},
    [BY_TRUNCATED] = {"truncated", FIELD_FLAG, KEYS, COLUMN(key, truncated)},
    [BY_LANGUAGE] = {"language", FIELD_NAME, FRAMES, COLUMN(frame, language)},
};

int grouping_find(const struct grouping *grouping, enum field_id field)
{
    for (uint32_t i = 0; i < grouping->length; i++)
        if (grouping->by[i] == field)
            return (int)i;
    return -1;
}

void grouping_add(struct grouping *grouping, enum field_id field)
{
    if (grouping_find(grouping, field) < 0)
        grouping->by[grouping->length++] = field;
}

bool grouping_parse(struct grouping *grouping, const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);

    for (char **name = names; *name; name++) {
        const int field = SPELLING_FIND(*name, "key", fields, error);

        if (field < 0)
            return false;
        grouping_add(grouping, field);
    }
    return true;
}

struct projection grouping_projection(const struct grouping *grouping)
{
    struct projection projection = {{
        [FILES] = 1U << COLUMN(file, build_id),
        [FRAMES] = 1U << COLUMN(frame, address),
        [TASKS] = ~0U,
        [WAITS] = ~0U,
        [KEYS] = 1U << COLUMN(key, stack),
    }};

    for (uint32_t i = 0; i < grouping->length; i++) {
        const struct field *field = &fields[grouping->by[i]];

        if (field->table == FROM_CGROUP)
            field = &fields[BY_CGROUP];
        if (field->table != FROM_WINDOW)
            projection.dropped[field->table] &= ~(1U << field->column);
        if (field->table == FRAMES || field->table == FILES)
            projection.dropped[KEYS] = 0;
    }
    return projection;
}
