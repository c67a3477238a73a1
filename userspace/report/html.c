/* One page that works offline: page.html, with its style, its scripts and the data filled in. */
#include "base/printable.h"
#include "base/times.h"
#include "base/units.h"
#include "report/heading.h"
#include "report/report.h"
#include "report/shorten.h"
#include "summary/context.h"

#include <inttypes.h>
#include <json-c/json.h>

#define TIMELINE_STEPS 120

#define EMBED(name, ...)      \
    extern const char name[]; \
    __asm__(".pushsection .rodata\n" #name ":\n" __VA_ARGS__ ".byte 0\n.popsection")
#define FILE_NAMED(name) ".incbin \"userspace/report/page/" name "\"\n"

EMBED(page_frame, FILE_NAMED("page.html"));
EMBED(page_style, FILE_NAMED("page.css"));
EMBED(page_script, FILE_NAMED("model.js") FILE_NAMED("flame.js") FILE_NAMED("timeline.js")
                       FILE_NAMED("table.js") FILE_NAMED("page.js"));

/* The other keys are the roots of the graph. Time is the timeline's. */
static void html_complete(struct report *report, G_GNUC_UNUSED enum shape shape)
{
    if (report->by.length == grouping_has(&report->by, BY_TIME))
        grouping_add(&report->by, BY_PROCESS);
    grouping_add(&report->by, BY_STACK);
    if (!report->of_changes)
        grouping_add(&report->by, BY_TIME);
}

/* As JSON that cannot end the script element which it stands in. Takes over `text`. */
static void text_print(FILE *out, char *text)
{
    json_object *value = json_object_new_string(text);
    g_autoptr(GString) escaped = g_string_new(json_object_to_json_string(value));

    g_string_replace(escaped, "<", "\\u003c", 0);
    fputs(escaped->str, out);
    json_object_put(value);
    g_free(text);
}

static void dictionary_print(FILE *out, const struct dictionary *dictionary)
{
    fputs("\"frames\":[", out);
    for (uint32_t i = 0; i < dictionary_length(dictionary, FRAMES); i++) {
        const struct frame *frame = frame_at(dictionary, i);
        const char *function = i ? string_at(dictionary, frame->function) : NO_STACK_NAME;

        fputs(i ? ",\n[" : "[", out);
        text_print(out, printable(function));
        fputc(',', out);
        text_print(out, name_shorten(printable(function)));
        fputc(',', out);
        text_print(out, printable(string_at(
                            dictionary, frame->source ? frame->source
                                                      : file_at(dictionary, frame->file)->path)));
        fprintf(out, ",\"%s\"]", context_name(frame->context));
    }
    /* Each stack is how far back its callers are, and its frame. */
    fputs("],\n\"stacks\":[0,0", out);
    for (uint32_t i = 1; i < dictionary_length(dictionary, STACKS); i++)
        fprintf(out, ",%u,%u", i - stack_at(dictionary, i)->callers,
                stack_at(dictionary, i)->frame);
    fputs("],\n", out);
}

/* Opens an object. */
static void profile_begin(const struct report *report, const struct view_profile *profile)
{
    fputs("{\"name\":", report->out);
    text_print(report->out, printable(string_at(&report->view->dictionary, profile->about.name)));
    fprintf(report->out, ",\"unit\":\"%s\",\"rate\":\"%s\"", report_unit(&profile->about),
            heading_rate_name(profile));
}

/* Rows are (root, stack, column, total); a column is a time, or in a comparison a version. */
static void rows_print(const struct report *report, const struct view_profile *profile,
                       struct table *roots, uint32_t column, const char *separator)
{
    g_autoptr(GArray) rows = report_rows(report, profile, report->top);
    const int stack = grouping_find(&report->by, BY_STACK),
              time = grouping_find(&report->by, BY_TIME);

    fprintf(report->out, "%s0,0,0,0", separator);
    for (guint i = 0; i < rows->len; i++) {
        struct result_row root = g_array_index(rows, struct result_row, i);
        const uint32_t leaf = root.values[stack];

        root.values[stack] = 0;
        if (time >= 0) {
            column = root.values[time];
            root.values[time] = 0;
        }
        fprintf(report->out, ",%u,%u,%u,%" PRIu64, group_number(roots, root.values), leaf, column,
                root.amount.total);
    }
}

static void roots_print(const struct report *report, const struct table *roots)
{
    fputs(",\n\"roots\":[", report->out);
    for (uint32_t i = 1; i < roots->length; i++) {
        const char *separator = "";

        fputs(i > 1 ? ",[" : "[", report->out);
        for (uint32_t j = 0; j < report->by.length; j++) {
            if (report->by.by[j] == BY_STACK || report->by.by[j] == BY_TIME)
                continue;
            fputs(separator, report->out);
            text_print(report->out,
                       report_value(report->view, report->by.by[j], table_at(roots, i)[j + 1]));
            separator = ",";
        }
        fputc(']', report->out);
    }
    fputc(']', report->out);
}

static void notes_print(const struct report *report, const struct view_profile *profile)
{
    struct report own = *report;
    char *text = NULL;
    size_t size;

    own.colour = false;
    own.out = open_memstream(&text, &size);
    heading_print(&own, profile);
    fclose(own.out);
    fputs(",\"notes\":", report->out);
    text_print(report->out, text);
}

static void profile_print(const struct report *report, guint index, struct table *roots)
{
    const struct view_profile *profile = report->view->profiles->pdata[index];

    profile_begin(report, profile);
    notes_print(report, profile);
    fputs(",\"covered\":[0", report->out);
    for (guint i = 1; i < profile->covered_at->len; i++)
        fprintf(report->out, ",%" PRIu64, g_array_index(profile->covered_at, uint64_t, i));
    rows_print(report, profile, roots, 0, "],\"rows\":[");
    fputs("]}", report->out);
}

static void significant_print(const struct report *report, const struct pair *pair)
{
    const struct grouping by = {{BY_FUNCTION}, 1};
    g_autoptr(GArray) all = comparison_rows(report->comparison, pair, &by, false);
    const struct change *rows = (const struct change *)all->data;

    fputs(",\"significant\":[", report->out);
    for (guint i = 0; i < all->len && rows[i].significant; i++) {
        fputs(i ? "," : "", report->out);
        text_print(report->out, report_value(report->view, BY_FUNCTION, rows[i].values[0]));
    }
    fputc(']', report->out);
}

static void pair_print(const struct report *report, guint index, struct table *roots)
{
    const struct comparison *comparison = report->comparison;
    const struct pair *pair = &g_array_index(comparison->pairs, struct pair, index);
    g_autofree char *base =
        time_span(comparison->originals[BASE]->start, comparison->originals[BASE]->end);
    g_autofree char *next =
        time_span(comparison->originals[NEW]->start, comparison->originals[NEW]->end);

    profile_begin(report, pair->profiles[NEW]);
    fputs(",\"notes\":", report->out);
    text_print(report->out, g_strdup_printf("base: %s\nnew: %s", base, next));
    significant_print(report, pair);
    fprintf(report->out, ",\"factors\":[%.15g,%.15g]", comparison_factor(comparison, pair, BASE),
            comparison_factor(comparison, pair, NEW));
    rows_print(report, pair->profiles[BASE], roots, BASE, ",\"rows\":[");
    rows_print(report, pair->profiles[NEW], roots, NEW, ",");
    fputs("]}", report->out);
}

static void times_print(const struct report *report)
{
    const struct view *view = report->view;

    fprintf(report->out, "\"step\":%" PRId64 ",\"times\":[null", view->options.step / MILLISECOND);
    for (uint32_t i = 1; i < view->times.length; i++) {
        g_autofree char *text = report_value(view, BY_TIME, i);

        fprintf(report->out, ",[%" PRId64 ",\"%s\"]", view_time(view, i) / MILLISECOND, text);
    }
    fputs("],\n", report->out);
}

static void data_print(const struct report *report)
{
    const struct comparison *comparison = report->comparison;
    struct report own = *report;
    struct table roots;

    html_complete(&own, SHAPE_SAMPLES);
    table_init(&roots, own.by.length + 1);
    fputc('{', own.out);
    if (comparison)
        fprintf(own.out, "\"normalize\":\"%s\",", normalization_names[comparison->normalization]);
    times_print(&own);
    dictionary_print(own.out, &own.view->dictionary);
    fputs("\"profiles\":[", own.out);
    for (guint i = 0; i < (comparison ? comparison->pairs->len : own.view->profiles->len); i++) {
        fputs(i ? ",\n" : "", own.out);
        (comparison ? pair_print : profile_print)(&own, i, &roots);
    }
    fputc(']', own.out);
    roots_print(&own, &roots);
    fputc('}', own.out);
    table_clear(&roots);
}

/* For the page's security policy, which lets nothing else run. */
static void hash_print(FILE *out, const char *text)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof(digest);

    g_checksum_update(sum, (const guchar *)text, -1);
    g_checksum_get_digest(sum, digest, &length);
    g_autofree char *encoded = g_base64_encode(digest, length);

    fputs(encoded, out);
}

/* The frame is cut at each @@, and the words between them say what goes there. */
static void html_print(const struct report *report)
{
    g_auto(GStrv) parts = g_strsplit(page_frame, "@@", -1);

    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "data"))
            data_print(report);
        else if (g_str_equal(*part, "hash"))
            hash_print(report->out, page_script);
        else
            fputs(g_str_equal(*part, "style")    ? page_style
                  : g_str_equal(*part, "script") ? page_script
                                                 : *part,
                  report->out);
    }
}

const struct format html_format = {.name = "html",
                                   .endings = {".html", ".htm"},
                                   .whole_stacks = true,
                                   .steps = TIMELINE_STEPS,
                                   .complete = html_complete,
                                   .print = html_print,
                                   .print_changes = html_print};
