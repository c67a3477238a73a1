/* What changed between two views. */
#pragma once

#include "query/group.h"

enum normalization {
    NORMALIZE_TIME,  /* per second covered */
    NORMALIZE_SHARE, /* of the selected total, from 0 to 1 */
    NORMALIZE_NONE,
    NORMALIZATIONS
};

extern const char *const normalization_names[NORMALIZATIONS];

enum version {
    BASE,
    NEW,
    VERSIONS
};

extern const char *const version_names[VERSIONS];

/* The same profile in both. */
struct pair {
    const struct view_profile *profiles[VERSIONS];
};

typedef struct comparison {
    const struct view *originals[VERSIONS];
    struct view *view; /* both, over one dictionary */
    enum normalization normalization;
    GArray *pairs;
    GPtrArray *unpaired; /* names of the profiles that only one has */
} comparison_t;

struct change {
    uint32_t values[FIELDS]; /* as in struct result_row */
    struct amount amounts[VERSIONS];
    uint64_t longest; /* of the waits that an inclusive total holds */
    double normalized[VERSIONS];
    double chance;
    bool significant;
};

/*
 * The views must have kept build IDs, and outlive the comparison. Their names are changed, so that
 * code which has only moved is the same in both.
 */
struct comparison *comparison_new(struct view *base, struct view *next,
                                  enum normalization normalization);
void comparison_free(struct comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(comparison_t, comparison_free)

/* What turns one side's totals into the values that are compared. */
double comparison_factor(const struct comparison *comparison, const struct pair *pair,
                         enum version version);

struct change comparison_whole(const struct comparison *comparison, const struct pair *pair);

/*
 * An array of struct change: the significant ones first, and the larger before the smaller.
 * `inclusive` compares functions with all that they call.
 */
GArray *comparison_rows(const struct comparison *comparison, const struct pair *pair,
                        const struct grouping *grouping, bool inclusive);

static inline double change_delta(const struct change *change)
{
    return change->normalized[NEW] - change->normalized[BASE];
}
