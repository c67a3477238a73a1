#include "cli/store_options.h"

#include "base/spelling.h"
#include "base/units.h"
#include "report/formats.h"
#include "store/limits.h"

const struct option_group directory_group = {
    "Store",
    .options =
        (const struct option_spec[]){
            {"dir", 0, "DIR", option_text, .initial = "/var/lib/aggprof",
             .variable = "AGGPROF_DIR"},
            {0},
        },
};

const struct option_group limits_group = {
    "Limits",
    .options =
        (const struct option_spec[]){
            {"max-size", 0, "SIZE", option_size, offsetof(struct store_limits, size), KIB,
             .most = INT64_MAX},
            {"max-age", 0, "DURATION", option_duration, offsetof(struct store_limits, age), SECOND,
             .most = INT64_MAX},
            {0},
        },
};

const struct option_group metrics_group = {
    "Metrics",
    .options = (const struct option_spec[]){{"metrics", 0, "FILE", .set = option_text}, {0}},
};

static int text_or_json(const char *text, GError **error)
{
    static const char *const names[] = {"text", "json"};

    return SPELLING_FIND(text, "format", names, error);
}

static OPTION_SETTER(json_set)
{
    const int found = text_or_json(text, error);

    *(bool *)values = found == 1;
    return found >= 0;
}

const struct option_group json_group = {
    "Text or JSON",
    .options = (const struct option_spec[]){{"format", 'f', "NAME", .set = json_set}, {0}},
};

bool store_options_ignore_format(const char *key, const char *value)
{
    return g_str_equal(key, "format") && text_or_json(value, NULL) < 0 && format_find(value, NULL);
}
