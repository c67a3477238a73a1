/* One line per stack, as flame graph tools read them: process;outermost;…;leaf VALUE. */
#include "base/printable.h"
#include "base/units.h"
#include "profile/context.h"
#include "report/report.h"

#include <inttypes.h>

/* The other keys take the place of the process, as the roots of the graph. */
static void folded_complete(struct grouping *by, G_GNUC_UNUSED enum shape shape)
{
    if (!by->length)
        grouping_add(by, BY_PROCESS);
    grouping_add(by, BY_STACK);
}

static void part_append(GString *line, char *name, const char *suffix)
{
    g_string_append_printf(line, "%s%s%s", line->len ? ";" : "",
                           *name ? g_strdelimit(name, ";", ':') : UNKNOWN_NAME, suffix);
    g_free(name);
}

static void stack_append(GString *line, const struct dictionary *dictionary, uint32_t stack)
{
    const struct frame *frame = leaf_of(dictionary, stack);

    if (stack_at(dictionary, stack)->callers)
        stack_append(line, dictionary, stack_at(dictionary, stack)->callers);
    part_append(line, printable(stack ? string_at(dictionary, frame->function) : NO_STACK_NAME),
                frame->context == CONTEXT_KERNEL ? "_[k]" : "");
}

static char *line_of(const struct report *report, const struct group *row)
{
    GString *line = g_string_new(NULL);

    for (uint32_t i = 0; i < report->by.length; i++)
        if (report->by.by[i] != BY_STACK)
            part_append(line, report_value(report->view, report->by.by[i], row->values[i]), "");
    stack_append(line, &report->view->dictionary,
                 row->values[grouping_find(&report->by, BY_STACK)]);
    return g_string_free(line, FALSE);
}

static uint64_t value_of(const struct view *view, const struct profile *about,
                         const struct amount *amount)
{
    if (about->kind == KIND_WAITS)
        return (amount->total + MICROSECOND / 2) / MICROSECOND;
    const char *event = string_at(&view->dictionary, about->event);
    const bool cpu = about->unit == UNIT_NANOSECONDS && strcspn(event, ":/") == strlen("cpu");

    return cpu ? amount->count : amount->total;
}

static void lines_print(const struct report *report, const struct view_profile *profile)
{
    g_autoptr(GArray) rows = report_rows(report, profile, report->top);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    /* Stacks that differ only in their files make the same line. */
    g_autoptr(GHashTable) sums = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < rows->len; i++) {
        struct group *row = &g_array_index(rows, struct group, i);
        g_autofree char *line = line_of(report, row);
        struct amount *sum = g_hash_table_lookup(sums, line);

        if (sum) {
            amount_add(sum, &row->amount);
        } else {
            g_hash_table_insert(sums, line, &row->amount);
            g_ptr_array_add(lines, g_steal_pointer(&line));
        }
    }
    for (guint i = 0; i < lines->len; i++)
        fprintf(
            report->out, "%s %" PRIu64 "\n", (const char *)lines->pdata[i],
            value_of(report->view, &profile->about, g_hash_table_lookup(sums, lines->pdata[i])));
}

/* It holds one profile: the first. */
static void folded_print(const struct report *report)
{
    if (report->view->profiles->len) {
        const struct report own =
            report_for(report, &folded_format, report->view->profiles->pdata[0]);

        lines_print(&own, report->view->profiles->pdata[0]);
    }
}

const struct format folded_format = {"folded", ".folded", true, folded_complete, folded_print};
