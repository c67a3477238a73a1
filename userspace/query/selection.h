/* Which rows a query keeps. Several values of one selector are alternatives; all selectors hold. */
#pragma once

#include "query/fields.h"

/* One alternative, in whichever form its selector takes. */
struct selector_value {
    char *typed;
    uint32_t number;
    char *globs[2];
    GRegex *regex;
};

/* All zeros keeps everything. BY_FUNCTION's values are regular expressions, for whole stacks. */
struct selection {
    GPtrArray *values[FIELDS];
    GPtrArray *excluded[FIELDS]; /* see exclusion.h */
};

/* All three fail with a usage error. The second adds to any list, and makes it if it is NULL. */
bool selection_add(struct selection *selection, enum field_id selector, const char *value,
                   GError **error);
bool selection_add_value(GPtrArray **values, enum field_id field, const char *value,
                         GError **error);
const char *selection_state_find(const char *name, GError **error);

/* Of a name, or if that is NULL of a number. */
bool selection_value_matches(const struct selector_value *value, enum field_id field,
                             const char *name, uint32_t number);

bool selection_excludes(const struct selection *selection);
bool selection_is_empty(const struct selection *selection);

/* Whether it chooses only processes, and not among one's rows. */
bool selection_is_of_processes(const struct selection *selection);
void selection_clear(struct selection *selection);
