#include "report/quality.h"

#include "base/printable.h"
#include "stack.h"

/* Less than this is not worth a reader's time. */
#define NOTABLE_SHARE 0.02
#define FILES_BLAMED 3
/* A stack that changes files often ends short of the limit, as does a wait's. */
#define NEAR_THE_LIMIT (STACK_FRAMES / 2)
#define FORMAT_1_FRAMES 256
#define TRACING_FRAMES 16

/* What helps where stacks stop in a file, and where it lacks names. The last is for all others. */
static const struct remedy {
    const char *file, *stacks, *names;
} remedies[] = {
    {UNKNOWN_NAME, "have the JIT keep frame pointers", "have the JIT write a perf map"},
    {"[jit]", "have the JIT keep frame pointers", NULL},
    {"[kernel]", "the kernel gives at most 127 frames (kernel.perf_event_max_stack)",
     "see aggprof check"},
    {"[guest]", "profile inside the guest", "profile inside the guest"},
    {"[* *]", NULL, "aggprof cannot read this version or build (see aggprof check)"},
    {"[python]", NULL, NULL},
    {"[php]", NULL, NULL},
    {"[ruby]", NULL, NULL},
    {"[java]", NULL, NULL},
    {"[javascript]", NULL, NULL},
    {NULL, "build with unwind tables or frame pointers",
     "install debug symbols, and add --lines or --debug-dir"},
};

/* All are weights: totals, or for waits their number, as that is what a stack is taken for. */
struct quality {
    double all, whole, stackless, too_deep;
    double frames, unnamed;
    double *stopped_in, *unnamed_in; /* by file */
    bool charged;                    /* a runtime's own frames are not shown */
    int limit;
};

static void stack_weigh(struct quality *quality, const struct dictionary *dictionary,
                        const struct key *key, double weight)
{
    const struct frame *frame = NULL; /* the outermost native one */
    uint32_t depth = 0, outermost = 0;

    /* What starts the runtime is of no interest, and often has no names. */
    for (uint32_t at = key->stack; at && quality->charged; at = stack_at(dictionary, at)->callers)
        outermost = leaf_of(dictionary, at)->language ? at : outermost;
    for (uint32_t at = key->stack; at; at = stack_at(dictionary, at)->callers) {
        const struct frame *each = leaf_of(dictionary, at);

        depth += !each->inlined;
        frame = each->language && frame ? frame : each;
        if (outermost && (each->role || at < outermost))
            continue;
        quality->frames += weight;
        quality->unnamed += each->unnamed ? weight : 0;
        quality->unnamed_in[each->file] += each->unnamed ? weight : 0;
    }
    const bool at_old_limit = FORMAT_1_FRAMES - depth <= TRACING_FRAMES;

    if (key->truncated && (at_old_limit || depth >= NEAR_THE_LIMIT))
        quality->limit = MAX(quality->limit, at_old_limit ? FORMAT_1_FRAMES : STACK_FRAMES);
    quality->all += weight;
    if (!frame)
        quality->stackless += weight;
    else if (!key->truncated)
        quality->whole += weight;
    else if (at_old_limit || depth >= NEAR_THE_LIMIT)
        quality->too_deep += weight;
    else
        quality->stopped_in[frame->file] += weight;
}

/* Of all of the profile's events, as it is not known which rows they are in. */
static double degraded_share(const struct view *view, const struct view_profile *profile,
                             const char *name)
{
    for (guint i = 0; i < profile->about.degraded->len; i++) {
        const struct cause *cause = &g_array_index(profile->about.degraded, struct cause, i);

        if (g_str_equal(string_at(&view->dictionary, cause->name), name))
            return MIN((double)cause->count / (double)MAX(profile->count_all, 1), 1);
    }
    return 0;
}

/* Rounded down, so that 100% means all. */
static double percent_of(double share)
{
    return (double)(int)(1000 * share + 1e-6) / 10;
}

static const struct remedy *remedy_for(const char *file)
{
    const struct remedy *remedy = remedies;

    while (remedy->file && !g_pattern_match_simple(remedy->file, file))
        remedy++;
    return remedy;
}

/* `excused` is the share that has another cause, and so may not be any file's fault. */
static void blame_print(const struct report *report, double *weights, double all, double excused,
                        bool names)
{
    const struct dictionary *dictionary = &report->view->dictionary;
    g_autoptr(GString) advice = g_string_new(NULL);
    int named = 0;

    for (; named < FILES_BLAMED; named++) {
        uint32_t worst = 0;

        for (uint32_t i = 1; i < dictionary_length(dictionary, FILES); i++)
            worst = weights[i] > weights[worst] ? i : worst;
        if (!all || weights[worst] / all - excused < NOTABLE_SHARE)
            break;
        g_autofree char *name =
            printable(path_base(string_at(dictionary, file_at(dictionary, worst)->path)));
        const char *remedy = names ? remedy_for(name)->names : remedy_for(name)->stacks;

        fprintf(report->out, "%s %s (%.0f%%)",
                named   ? ","
                : names ? "  names are missing in"
                        : "  stacks stop in",
                name, 100 * weights[worst] / all);
        if (remedy && !strstr(advice->str, remedy))
            g_string_append_printf(advice, "; %s", remedy);
        weights[worst] = 0;
    }
    if (named)
        fprintf(report->out, "%s\n", advice->str);
}

static void shares_print(const struct report *report, const struct quality *quality, double no_walk)
{
    const double with_stack = 1 - quality->stackless / quality->all;
    const double borrowed = MAX(no_walk - (1 - with_stack), 0);
    const double own = with_stack > 0 ? 1 - borrowed / with_stack : 0;

    fprintf(report->out, "  %g%% of stacks are whole",
            percent_of(own * quality->whole / quality->all));
    if (quality->frames > 0)
        fprintf(report->out, ", and %g%% of frames are named",
                percent_of(1 - quality->unnamed / quality->frames));
    if (percent_of(borrowed) > 0)
        fprintf(report->out,
                "; %g%% of all waits reuse a stack, which is likely but not sure to be theirs",
                percent_of(borrowed));
    fputc('\n', report->out);
}

void quality_print(const struct report *report, const struct view_profile *profile)
{
    const struct view *view = report->view;
    const size_t files = dictionary_length(&view->dictionary, FILES);
    g_autofree double *weights = g_new0(double, 2 * files);
    struct quality quality = {
        .stopped_in = weights, .unnamed_in = weights + files, .charged = profile->native_amounts};
    const GArray *amounts = quality.charged ? profile->native_amounts : profile->amounts;
    const struct table *keys = quality.charged ? &profile->native_keys : &profile->keys;

    for (uint32_t i = 0; view_has_stacks(view) && i < amounts->len; i++) {
        const struct amount *amount = &g_array_index(amounts, struct amount, i);
        const struct view_key *place = (const struct view_key *)table_at(keys, i);

        stack_weigh(&quality, &view->dictionary, key_at(&view->dictionary, place->key),
                    (double)(profile->about.kind == KIND_WAITS ? amount->count + amount->open
                                                               : amount->total));
    }
    if (quality.all <= 0)
        return;
    shares_print(report, &quality, degraded_share(view, profile, "no_walk"));
    if (quality.too_deep >= NOTABLE_SHARE * quality.all)
        fprintf(report->out,
                "  %.0f%% are deeper than the limit of %d frames: their self time is right, but "
                "their outermost callers are missing\n",
                100 * quality.too_deep / quality.all, quality.limit);
    blame_print(report, quality.stopped_in, quality.all,
                degraded_share(view, profile, "no_unwind") +
                    degraded_share(view, profile, "no_user_stack"),
                false);
    blame_print(report, quality.unnamed_in, quality.frames, 0, true);
}
