#include "query/gate.h"

#include <inttypes.h>

/* A run that broke off at once has hardly any samples, and far fewer than one that did not. */
#define FEW_SAMPLES 5
#define FAR_MORE 20
#define KILLED 128

static const struct gauge *exit_status_of(const struct view *view)
{
    return gauges_find_own(view->gauges, &view->dictionary, GAUGE_EXIT_STATUS);
}

/* Commands such as grep fail in the ordinary course of things, but then on both sides. */
static char *status_objection(const struct comparison *comparison, enum version version)
{
    const struct gauge *own = exit_status_of(comparison->originals[version]);
    const struct gauge *other = exit_status_of(comparison->originals[!version]);

    if (!own || !own->value || (own->value <= KILLED && other && other->value == own->value))
        return NULL;
    return g_strdup_printf("the %s side's command failed, with the status %" PRIu64,
                           version_names[version], own->value);
}

/* Only of time on the CPU, as a run may well have no waits or faults. */
static char *samples_objection(const struct comparison *comparison, const struct pair *pair,
                               enum version version)
{
    const struct view_profile *profile = pair->profiles[version];
    const struct gauge *status = exit_status_of(comparison->originals[version]);
    const uint64_t own = profile->count_all + profile->about.filtered;
    const uint64_t other = pair->profiles[!version]->count_all;
    const bool suspect = status ? status->value != 0 : other >= FAR_MORE * own;

    if (profile->about.kind != KIND_SAMPLES || !profile->about.timed || own >= FEW_SAMPLES ||
        (own && !suspect))
        return NULL;
    return g_strdup_printf("the %s side has %s samples, as if its command had ended at once",
                           version_names[version], own ? "hardly any" : "no");
}

/* A function that is gone is a gain, but a process that is gone has just not been measured. */
static char *selection_objection(const struct comparison *comparison)
{
    const struct view *base = comparison->originals[BASE], *next = comparison->originals[NEW];
    const struct selection *selection = next->options.selection;
    bool any = false, samples = false;

    for (enum field_id selector = 0; selector < FIELDS; selector++) {
        if (!matching_has_missed(selection, &next->log, selector))
            continue;
        if (matching_has_missed(selection, &base->log, selector))
            return g_strdup("an option that selects rows matches nothing on either side");
        if (field_is_of_process(selector) || selector == BY_THREAD || selector == BY_TID)
            return g_strdup("the processes that are selected did not run on the new side");
    }
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const struct pair *pair = &g_array_index(comparison->pairs, struct pair, i);

        samples |=
            pair->profiles[NEW]->about.kind == KIND_SAMPLES && pair->profiles[NEW]->about.timed;
        any |= !amount_is_empty(&pair->profiles[BASE]->selected) ||
               !amount_is_empty(&pair->profiles[NEW]->selected);
    }
    return samples && !any ? g_strdup("no row is selected on either side") : NULL;
}

char *gate_objection(const struct comparison *comparison)
{
    char *objection = NULL;

    if (!comparison->pairs->len)
        return g_strdup("the two sides have no profile in common");
    for (enum version version = 0; !objection && version < VERSIONS; version++) {
        objection = status_objection(comparison, version);
        for (guint i = 0; !objection && i < comparison->pairs->len; i++)
            objection = samples_objection(
                comparison, &g_array_index(comparison->pairs, struct pair, i), version);
    }
    return objection ? objection : selection_objection(comparison);
}
