/* Text for people: a heading and a table for each profile. Its layout may change. */
#include "base/printable.h"
#include "base/units.h"
#include "profile/context.h"
#include "report/grid.h"
#include "report/heading.h"
#include "report/shorten.h"

#define DEFAULT_ROWS 20
#define DIM "\033[2m"
#define PLAIN "\033[0m"
#define STACK_INDENT "        "

static void text_complete(struct grouping *by, enum shape shape)
{
    static const char *const defaults[SHAPES] = {[SHAPE_SAMPLES] = "process,function",
                                                 [SHAPE_LOCK] = "lock_type,lock,caller",
                                                 [SHAPE_OFFCPU] = "process,state,caller",
                                                 [SHAPE_FUTEX] = "process,caller"};

    if (!by->length)
        grouping_parse(by, defaults[shape], NULL);
    /* A function is shown with its context, and a stack with whether it is whole. */
    if (grouping_find(by, BY_FUNCTION) >= 0)
        grouping_add(by, BY_CONTEXT);
    if (grouping_find(by, BY_STACK) >= 0)
        grouping_add(by, BY_TRUNCATED);
}

static bool has_column(const struct grouping *by, enum field_id field)
{
    if (field == BY_CONTEXT)
        return grouping_find(by, BY_FUNCTION) < 0;
    if (field == BY_TRUNCATED)
        return grouping_find(by, BY_STACK) < 0;
    return field != BY_STACK;
}

static char *share_text(uint64_t part, uint64_t whole)
{
    return g_strdup_printf("%.1f%%", 100 * (double)part / (double)MAX(whole, 1));
}

static char *cell_text(const struct report *report, const struct group *row, uint32_t column)
{
    const enum field_id field = report->by.by[column];
    g_autofree char *text = report_value(report->view, field, row->values[column]);

    if (field == BY_FUNCTION || field == BY_CALLER)
        text = name_shorten(text);
    if (field == BY_FUNCTION && row->values[column]) {
        const uint32_t context = row->values[grouping_find(&report->by, BY_CONTEXT)];

        if (context != CONTEXT_USER)
            return g_strdup_printf("%s [%s]", text, context_name(context));
    }
    return g_steal_pointer(&text);
}

static void wait_columns_add(struct grid *grid, bool any_open)
{
    grid_add_column(grid, "waits", true);
    if (any_open)
        grid_add_column(grid, "open", true);
    grid_add_column(grid, "total", true);
    grid_add_column(grid, "max", true);
    grid_add_column(grid, "average", true);
}

static void wait_cells_add(struct grid *grid, const struct amount *amount, bool any_open)
{
    grid_add_cell(grid, number_text(amount->count));
    if (any_open)
        grid_add_cell(grid, number_text(amount->open));
    grid_add_cell(grid, amount->total ? duration_text(amount->total) : g_strdup("-"));
    grid_add_cell(grid, amount->count ? duration_text(amount->max) : g_strdup("-"));
    grid_add_cell(grid, amount->total ? duration_text(amount_average(amount)) : g_strdup("-"));
}

static struct grid *grid_of(const struct report *report, const struct view_profile *profile,
                            const struct group *rows, guint length)
{
    const struct grouping *by = &report->by;
    const bool inclusive = grouping_find(by, BY_FUNCTION) >= 0;
    const bool waits = profile->about.kind == KIND_WAITS;
    struct grid *grid = grid_new();

    grid_add_column(grid, inclusive ? "self" : "share", true);
    if (inclusive)
        grid_add_column(grid, "inclusive", true);
    if (waits)
        wait_columns_add(grid, profile->selected.open);
    else
        grid_add_column(grid, profile->about.unit == UNIT_EVENTS ? "events" : "CPU time", true);
    for (uint32_t i = 0; i < by->length; i++)
        if (has_column(by, by->by[i]))
            grid_add_column(grid, fields[by->by[i]].name, fields[by->by[i]].type == FIELD_NUMBER);

    for (const struct group *row = rows; row < rows + length; row++) {
        grid_add_cell(grid, share_text(row->amount.total, profile->selected.total));
        if (inclusive)
            grid_add_cell(grid, share_text(row->inclusive, profile->selected.total));
        if (waits)
            wait_cells_add(grid, &row->amount, profile->selected.open);
        else
            grid_add_cell(grid, row->amount.total ? heading_amount(profile, row->amount.total)
                                                  : g_strdup("-"));
        for (uint32_t i = 0; i < by->length; i++)
            if (has_column(by, by->by[i]))
                grid_add_cell(grid, cell_text(report, row, i));
    }
    return grid;
}

static void note_print(const struct report *report, const char *indent, const char *text)
{
    fprintf(report->out, "%s%s%s%s\n", indent, report->colour ? DIM : "", text,
            report->colour ? PLAIN : "");
}

/* Leaf first. The frames below a line such as "- - kernel - -" ran in that context. */
static void stack_print(const struct report *report, uint32_t stack, bool truncated)
{
    const struct dictionary *dictionary = &report->view->dictionary;
    uint32_t context = CONTEXT_USER;

    if (!stack)
        note_print(report, STACK_INDENT, NO_STACK_NAME);
    for (uint32_t at = stack; at; at = stack_at(dictionary, at)->callers) {
        const struct frame *frame = leaf_of(dictionary, at);
        g_autofree char *function = name_shorten(printable(string_at(dictionary, frame->function)));

        if (frame->context != context) {
            g_autofree char *change = g_strdup_printf("- - %s - -", context_name(frame->context));

            note_print(report, STACK_INDENT, change);
            context = frame->context;
        }
        fprintf(report->out, STACK_INDENT "%s\n", function);
    }
    if (stack && truncated)
        note_print(report, STACK_INDENT, "[truncated]");
}

static void rows_print(const struct report *report, const struct view_profile *profile)
{
    g_autoptr(GArray) all = report_rows(report, profile, 0);
    const struct group *rows = (const struct group *)all->data;
    const guint shown = MIN(all->len, report->top ? report->top : DEFAULT_ROWS);
    const int stack = grouping_find(&report->by, BY_STACK);

    if (!shown)
        return;
    g_autoptr(grid_t) grid = grid_of(report, profile, rows, shown);
    fprintf(report->out, "\n%s", report->colour ? DIM : "");
    grid_print_row(grid, 0, report->width, report->out);
    fprintf(report->out, "%s\n", report->colour ? PLAIN : "");
    for (guint i = 0; i < shown; i++) {
        grid_print_row(grid, i + 1, report->width, report->out);
        fputc('\n', report->out);
        if (stack >= 0)
            stack_print(report, rows[i].values[stack],
                        rows[i].values[grouping_find(&report->by, BY_TRUNCATED)]);
    }
    if (shown < all->len) {
        uint64_t rest = 0;

        for (guint i = shown; i < all->len; i++)
            rest += rows[i].amount.total;
        g_autofree char *count = number_text(all->len - shown);
        g_autofree char *share = share_text(rest, profile->selected.total);
        g_autofree char *more = g_strdup_printf("and %s more, with %s", count, share);
        note_print(report, "  ", more);
    }
}

static void text_print(const struct report *report)
{
    for (guint i = 0; i < report->view->profiles->len; i++) {
        const struct report own =
            report_for(report, &text_format, report->view->profiles->pdata[i]);

        if (i)
            fputc('\n', report->out);
        heading_print(&own, report->view->profiles->pdata[i]);
        rows_print(&own, report->view->profiles->pdata[i]);
    }
}

const struct format text_format = {"text", ".txt", false, text_complete, text_print};
