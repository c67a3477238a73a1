/* Text for people: a heading and a table for each profile. Its layout may change. */
#include "report/text.h"

#include "base/printable.h"
#include "base/units.h"
#include "report/changes.h"
#include "report/heading.h"
#include "report/shorten.h"
#include "report/timeline.h"
#include "summary/context.h"

#define STACK_INDENT "        "
#define SHORT_ID 12
#define LONG_ID 64

static void text_complete(struct report *report, enum shape shape)
{
    static const char *const defaults[SHAPES] = {[SHAPE_SAMPLES] = "process,function",
                                                 [SHAPE_LOCK] = "lock_type,lock,caller",
                                                 [SHAPE_OFFCPU] = "process,state,caller",
                                                 [SHAPE_FUTEX] = "process,caller"};
    struct grouping *by = &report->by;

    if (!by->length && report->of_changes && shape == SHAPE_SAMPLES)
        grouping_add(by, BY_FUNCTION);
    else if (!by->length && report->lines && shape == SHAPE_SAMPLES)
        grouping_parse(by, "process,function,source,line", NULL);
    else if (!by->length)
        grouping_parse(by, defaults[shape], NULL);
    /* A function is shown with its context, and a stack with whether it is whole. */
    if (grouping_has(by, BY_FUNCTION))
        grouping_add(by, BY_CONTEXT);
    if (grouping_has(by, BY_STACK))
        grouping_add(by, BY_TRUNCATED);
    if (by->length == 1 && by->by[0] == BY_TIME)
        grouping_add(by, BY_PROCESS); /* for the timeline */
}

void text_styled(const struct report *report, enum style style, const char *text)
{
    static const int codes[] = {
        [STYLE_BOLD] = 1, [STYLE_DIM] = 2, [STYLE_RED] = 31, [STYLE_BLUE] = 34};

    if (report->colour && style != STYLE_PLAIN)
        fprintf(report->out, "\033[%dm%s\033[0m", codes[style], text);
    else
        fputs(text, report->out);
}

void text_print_row(const struct report *report, const struct grid *grid, guint row,
                    enum style style)
{
    g_autofree char *line = grid_line(grid, row);
    g_autofree char *fitted = grid_fit(line, report->width);

    text_styled(report, style, fitted);
    fputc('\n', report->out);
}

static bool has_column(const struct grouping *by, enum field_id field)
{
    if (field == BY_CONTEXT)
        return !grouping_has(by, BY_FUNCTION);
    if (field == BY_TRUNCATED)
        return !grouping_has(by, BY_STACK);
    return field != BY_STACK;
}

static char *share_text(uint64_t part, uint64_t whole)
{
    return g_strdup_printf("%.1f%%", 100 * (double)part / (double)MAX(whole, 1));
}

static char *cell_text(const struct report *report, const uint32_t *values, uint32_t column)
{
    const enum field_id field = report->by.by[column];
    g_autofree char *text = report_value(report->view, field, values[column]);

    if (field == BY_FUNCTION || field == BY_CALLER)
        text = name_shorten(text);
    if (field == BY_CONTAINER && strlen(text) == LONG_ID && g_str_is_ascii(text))
        text[SHORT_ID] = '\0';
    if (field == BY_FUNCTION && values[column]) {
        const uint32_t context = values[grouping_find(&report->by, BY_CONTEXT)];

        if (context != CONTEXT_USER)
            return g_strdup_printf("%s [%s]", text, context_name(context));
    }
    return g_steal_pointer(&text);
}

void text_add_key_columns(struct grid *grid, const struct report *report)
{
    const struct grouping *by = &report->by;

    for (uint32_t i = 0; i < by->length; i++)
        if (has_column(by, by->by[i]))
            grid_add_column(grid, fields[by->by[i]].name, fields[by->by[i]].type == FIELD_NUMBER);
}

void text_add_key_cells(struct grid *grid, const struct report *report, const uint32_t *values)
{
    for (uint32_t i = 0; i < report->by.length; i++)
        if (has_column(&report->by, report->by.by[i]))
            grid_add_cell(grid, cell_text(report, values, i));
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

struct grid *text_grid(const struct report *report, const struct view_profile *profile,
                       const struct result_row *rows, guint length)
{
    const struct grouping *by = &report->by;
    const bool inclusive = grouping_has(by, BY_FUNCTION);
    const bool waits = profile->about.kind == KIND_WAITS;
    struct grid *grid = grid_new();

    grid_add_column(grid, inclusive ? "self" : "share", true);
    if (inclusive)
        grid_add_column(grid, "inclusive", true);
    if (waits)
        wait_columns_add(grid, profile->selected.open);
    else
        grid_add_column(grid, profile->about.unit == UNIT_EVENTS ? "events" : "CPU time", true);
    text_add_key_columns(grid, report);

    for (const struct result_row *row = rows; row < rows + length; row++) {
        grid_add_cell(grid, share_text(row->amount.total, profile->selected.total));
        if (inclusive)
            grid_add_cell(grid, share_text(row->inclusive, profile->selected.total));
        if (waits)
            wait_cells_add(grid, &row->amount, profile->selected.open);
        else
            grid_add_cell(grid, row->amount.total ? heading_amount(profile, row->amount.total)
                                                  : g_strdup("-"));
        text_add_key_cells(grid, report, row->values);
    }
    return grid;
}

static void note_print(const struct report *report, const char *indent, const char *text)
{
    fputs(indent, report->out);
    text_styled(report, STYLE_DIM, text);
    fputc('\n', report->out);
}

static void place_print(const struct report *report, const struct frame *frame)
{
    g_autofree char *source = printable(string_at(&report->view->dictionary, frame->source));
    g_autofree char *place =
        g_strdup_printf("%s:%u%s", source, frame->line, frame->inlined ? " (inlined)" : "");

    if (frame->source)
        note_print(report, "  ", place);
    else
        fputc('\n', report->out);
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
        fprintf(report->out, STACK_INDENT "%s", function);
        place_print(report, frame);
    }
    if (stack && truncated)
        note_print(report, STACK_INDENT, "[truncated]");
}

void text_print_stack(const struct report *report, const uint32_t *values)
{
    if (grouping_has(&report->by, BY_STACK))
        stack_print(report, values[grouping_find(&report->by, BY_STACK)],
                    values[grouping_find(&report->by, BY_TRUNCATED)]);
}

static void rows_print(const struct report *report, const struct view_profile *profile)
{
    g_autoptr(GArray) all = report_rows(report, profile, 0);
    const struct result_row *rows = (const struct result_row *)all->data;
    const guint shown = MIN(all->len, report->top ? report->top : TEXT_ROWS);

    if (!shown)
        return;
    g_autoptr(grid_t) grid = text_grid(report, profile, rows, shown);
    fputc('\n', report->out);
    text_print_row(report, grid, 0, STYLE_DIM);
    for (guint i = 0; i < shown; i++) {
        text_print_row(report, grid, i + 1, STYLE_PLAIN);
        text_print_stack(report, rows[i].values);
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
        if (report->by.length == 1 && report->by.by[0] == BY_TIME)
            timeline_print(&own, report->view->profiles->pdata[i]);
        else
            rows_print(&own, report->view->profiles->pdata[i]);
    }
}

const struct format text_format = {.name = "text",
                                   .endings = {".txt"},
                                   .complete = text_complete,
                                   .print = text_print,
                                   .print_changes = changes_print_text};
