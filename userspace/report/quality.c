#include "report/quality.h"
#include "base/printable.h"

/* Less than this is not worth a reader's time. */
#define NOTABLE_SHARE 0.02
#define FILES_BLAMED 3

/* Weights by file, and the total that they are shares of. */
struct blame {
    double *files;
    double faulty, all;
};

static void blame_add(struct blame *blame, const struct frame *frame, bool faulty, double weight)
{
    blame->all += weight;
    if (faulty) {
        blame->faulty += weight;
        blame->files[frame->file] += weight;
    }
}

/* Rounded down, so that 100% means all. */
static double blame_sound_percent(const struct blame *blame)
{
    return (double)(int)(1000 * (1 - blame->faulty / blame->all)) / 10;
}

static void blame_print(const struct report *report, struct blame *blame, const char *what,
                        const char *remedy, const char *jit_remedy)
{
    const struct dictionary *dictionary = &report->view->dictionary;
    bool generated = false;
    int named = 0;

    for (; named < FILES_BLAMED; named++) {
        uint32_t worst = 0;

        for (uint32_t i = 1; i < dictionary_length(dictionary, FILES); i++)
            worst = blame->files[i] > blame->files[worst] ? i : worst;
        if (blame->files[worst] < NOTABLE_SHARE * blame->all)
            break;
        g_autofree char *name =
            printable(path_base(string_at(dictionary, file_at(dictionary, worst)->path)));

        generated |= g_str_equal(name, UNKNOWN_NAME);
        fprintf(report->out, "%s %s (%.0f%%)", named ? "," : what, name,
                100 * blame->files[worst] / blame->all);
        blame->files[worst] = 0;
    }
    if (named)
        fprintf(report->out, "; %s%s%s\n", named > generated ? remedy : "",
                named > 1 && generated ? "; " : "", generated ? jit_remedy : "");
}

static double share_without_table(const struct dictionary *dictionary,
                                  const struct view_profile *profile)
{
    for (guint i = 0; i < profile->about.degraded->len; i++) {
        const struct cause *cause = &g_array_index(profile->about.degraded, struct cause, i);

        if (g_str_equal(string_at(dictionary, cause->name), "no_unwind"))
            return (double)cause->count * (double)amount_average(&profile->selected) /
                   (double)MAX(profile->total_all, 1);
    }
    return 0;
}

void quality_print(const struct report *report, const struct view_profile *profile)
{
    const struct dictionary *dictionary = &report->view->dictionary;
    g_autofree double *weights = g_new0(double, 2 * (size_t)dictionary_length(dictionary, FILES));
    struct blame stacks = {.files = weights},
                 frames = {.files = weights + dictionary_length(dictionary, FILES)};

    for (uint32_t i = 0; i < profile->amounts->len; i++) {
        const struct key *key = key_at(dictionary, view_key_at(profile, i)->key);
        const double weight = (double)amount_at(profile, i)->total;

        for (uint32_t at = key->stack; at; at = stack_at(dictionary, at)->callers) {
            blame_add(&frames, leaf_of(dictionary, at), leaf_of(dictionary, at)->unnamed, weight);
            if (!stack_at(dictionary, at)->callers)
                blame_add(&stacks, leaf_of(dictionary, at), key->truncated, weight);
        }
    }
    if (stacks.all <= 0)
        return;
    fprintf(report->out, "  %g%% of stacks are whole, and %g%% of frames are named\n",
            blame_sound_percent(&stacks), blame_sound_percent(&frames));
    /* A table that came late is no fault of its file's, and has a line of its own. */
    if (share_without_table(dictionary, profile) < stacks.faulty / stacks.all / 2)
        blame_print(report, &stacks, "  stacks stop in",
                    "build with unwind tables or frame pointers",
                    "have the JIT keep frame pointers");
    blame_print(report, &frames, "  names are missing in",
                "install debug symbols, and add --lines or --debug-dir",
                "have the JIT write a perf map");
}
