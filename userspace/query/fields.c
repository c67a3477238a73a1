#include "query/fields.h"
#include "base/spelling.h"
#include "query/derived.h"
#include "summary/context.h"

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
    [BY_UNIT] = {"unit", FIELD_NAME, FROM_TASK, CGROUP_UNIT},
    [BY_POD] = {"pod", FIELD_NAME, FROM_TASK, CGROUP_POD},
    [BY_CONTAINER] = {"container", FIELD_NAME, FROM_TASK, CGROUP_CONTAINER},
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
    [BY_PROGRAM] = {"program", FIELD_NAME, TASKS, COLUMN(task, program)},
    [BY_PARENT] = {"parent", FIELD_NAME, TASKS, COLUMN(task, parent)},
    [BY_NAMESPACE] = {"namespace", FIELD_NAME, TASKS, COLUMN(task, namespace)},
    [BY_POD_NAME] = {"pod_name", FIELD_NAME, TASKS, COLUMN(task, pod_name)},
    [BY_CONTAINER_NAME] = {"container_name", FIELD_NAME, TASKS, COLUMN(task, container_name)},
    [BY_SYSCALL] = {"syscall", FIELD_NAME, KEYS, COLUMN(key, syscall)},
    [BY_IDLE] = {"idle", FIELD_ANSWER, WAITS, COLUMN(wait, idle)},
    [BY_TITLE] = {"process", FIELD_TEXT, FROM_TASK, DERIVED_TITLE},
};

int field_find(const char *name, GError **error)
{
    return spelling_find(name, "key", fields, sizeof(*fields), NAMED_FIELDS, error);
}

bool field_is_of_process(enum field_id field)
{
    const enum part table = fields[field].table;

    return table == FROM_WINDOW || table == FROM_TASK ||
           (table == TASKS && field != BY_THREAD && field != BY_TID);
}

static bool field_has_source(enum field_id field, enum field_id source)
{
    if (field == BY_TITLE)
        return source == BY_PROCESS || source == BY_PROGRAM;
    return source == (fields[field].table == FROM_TASK ? BY_CGROUP : field);
}

uint32_t field_value(const struct dictionary *dictionary, const GArray *derived, enum field_id id,
                     uint32_t key, uint32_t stack)
{
    const struct field *field = &fields[id];

    while (id == BY_LANGUAGE && stack && !leaf_of(dictionary, stack)->language)
        stack = stack_at(dictionary, stack)->callers;
    const uint32_t frame = stack_at(dictionary, stack)->frame;
    const uint32_t items[TABLES] = {[FILES] = frame_at(dictionary, frame)->file,
                                    [FRAMES] = frame,
                                    [TASKS] = key_at(dictionary, key)->task,
                                    [WAITS] = key_at(dictionary, key)->wait,
                                    [KEYS] = key};

    if (field->table == FROM_TASK)
        return g_array_index(derived, uint32_t, items[TASKS] * DERIVED_NAMES + field->column);
    return table_at(&dictionary->tables[field->table], items[field->table])[field->column];
}

const char *field_text(const struct dictionary *dictionary, enum field_id field, uint32_t value)
{
    switch (fields[field].type) {
    case FIELD_TEXT:
    case FIELD_NAME:
        return !value && (field == BY_FUNCTION || field == BY_FILE) ? NO_STACK_NAME
                                                                    : string_at(dictionary, value);
    case FIELD_CONTEXT:
        return context_name(value);
    case FIELD_FLAG:
        return value ? "true" : "false";
    case FIELD_ANSWER:
        return value == ANSWER_YES ? "true" : value == ANSWER_NO ? "false" : "";
    default:
        return NULL;
    }
}

int grouping_find(const struct grouping *grouping, enum field_id field)
{
    for (uint32_t i = 0; i < grouping->length; i++)
        if (grouping->by[i] == field)
            return (int)i;
    return -1;
}

bool grouping_has_source(const struct grouping *grouping, enum field_id source)
{
    for (uint32_t i = 0; i < grouping->length; i++)
        if (field_has_source(grouping->by[i], source))
            return true;
    return false;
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
        const int field = field_find(*name, error);

        if (field < 0)
            return false;
        grouping_add(grouping, field);
    }
    return true;
}

void grouping_use_titles(struct grouping *grouping)
{
    const int place = grouping_find(grouping, BY_PROCESS);

    if (place >= 0 && !grouping_has(grouping, BY_PROGRAM))
        grouping->by[place] = BY_TITLE;
}

uint32_t grouping_number(struct table *numbers, const uint32_t *values)
{
    uint32_t words[FIELDS + 1] = {1}; /* so that none is the table's tuple of zeros */

    memcpy(words + 1, values, (numbers->width - 1) * sizeof(*values));
    return table_intern(numbers, words) - 1;
}

struct projection grouping_projection(const struct grouping *grouping)
{
    struct projection projection = {{
        [FILES] = 1U << COLUMN(file, build_id),
        [FRAMES] = 1U << COLUMN(frame, address),
        [TASKS] = ~0U,
        [WAITS] = ~0U,
        [KEYS] = 1U << COLUMN(key, stack) | 1U << COLUMN(key, syscall),
    }};

    for (enum field_id id = 0; id < FIELDS; id++) {
        const struct field *field = &fields[id];

        if (!grouping_has_source(grouping, id))
            continue;
        if (field->table != FROM_WINDOW)
            projection.dropped[field->table] &= ~(1U << field->column);
        if (field->table == FRAMES || field->table == FILES)
            projection.dropped[KEYS] &= ~(1U << COLUMN(key, stack));
    }
    return projection;
}

bool grouping_has_stacks(const struct grouping *grouping)
{
    return !(grouping_projection(grouping).dropped[KEYS] >> COLUMN(key, stack) & 1);
}
