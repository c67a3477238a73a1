/* The things that rows can be grouped by: one table, which the options and every format follow. */
#pragma once

#include "summary/import.h"

/* What a field's value means. */
enum field_type {
    FIELD_TEXT,   /* a string of the view's dictionary */
    FIELD_NAME,   /* the same, where the empty one is "none" */
    FIELD_NUMBER, /* 0 is "none" */
    FIELD_CONTEXT,
    FIELD_STACK,
    FIELD_FLAG,
    FIELD_ANSWER,
    FIELD_TIME, /* an index of the view's times */
};

enum field_id {
    BY_FUNCTION,
    BY_FILE,
    BY_CONTEXT,
    BY_SOURCE,
    BY_LINE,
    BY_STACK,
    BY_PROCESS,
    BY_PID,
    BY_THREAD,
    BY_TID,
    BY_CGROUP,
    BY_UNIT,
    BY_POD,
    BY_CONTAINER,
    BY_HOST,
    BY_TIME,
    BY_LOCK_TYPE,
    BY_LOCK,
    BY_INSTANCE,
    BY_CALLER,
    BY_OWNER,
    BY_STATE,
    BY_TRUNCATED,
    BY_LANGUAGE,
    BY_PROGRAM,
    BY_PARENT,
    BY_NAMESPACE,
    BY_POD_NAME,
    BY_CONTAINER_NAME,
    BY_SYSCALL,
    BY_IDLE,
    NAMED_FIELDS,
    BY_TITLE = NAMED_FIELDS, /* what text shows for a process */
    FIELDS
};

/* Where a field is read from, when it is in none of the dictionary's tables. */
#define FROM_WINDOW NUMBER
#define FROM_TASK STRINGS /* its column is one of derived.h */

struct field {
    const char *name;
    enum field_type type;
    enum part table;
    uint32_t column;
};

extern const struct field fields[FIELDS];

/* Returns -1 with a usage error. */
int field_find(const char *name, GError **error);

/* Whether all of a process's events in one window have the same value. */
bool field_is_of_process(enum field_id field);

/*
 * A key's value for a field that is not FROM_WINDOW. The fields of a frame are those of `stack`'s
 * leaf. Only a field FROM_TASK needs `derived`.
 */
uint32_t field_value(const struct dictionary *dictionary, const GArray *derived,
                     enum field_id field, uint32_t key, uint32_t stack);

#define NO_STACK_NAME "[no stack]"

/* The text of a value; NULL for a number, a stack or a time. */
const char *field_text(const struct dictionary *dictionary, enum field_id field, uint32_t value);

/* Fields in the order asked for, each at most once. */
struct grouping {
    enum field_id by[FIELDS];
    uint32_t length;
};

/* Where the field is in the grouping, or -1. */
int grouping_find(const struct grouping *grouping, enum field_id field);

static inline bool grouping_has(const struct grouping *grouping, enum field_id field)
{
    return grouping_find(grouping, field) >= 0;
}

/* Whether one of its fields is this stored one, or is worked out from it. */
bool grouping_has_source(const struct grouping *grouping, enum field_id source);

void grouping_add(struct grouping *grouping, enum field_id field);
/* Adds a list such as "process,function". Fails with a usage error. */
bool grouping_parse(struct grouping *grouping, const char *list, GError **error);

/* Puts BY_TITLE in the place of BY_PROCESS, unless the program has a column of its own. */
void grouping_use_titles(struct grouping *grouping);

/* Numbers distinct lists of values from 0 on. The table is one wider than they are long. */
uint32_t grouping_number(struct table *numbers, const uint32_t *values);

/* Whether rows must keep their stacks to be grouped so. */
bool grouping_has_stacks(const struct grouping *grouping);

/* What a dictionary can do without, if its rows are only ever grouped by these fields. */
struct projection grouping_projection(const struct grouping *grouping);
