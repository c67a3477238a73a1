/* The parts of text output that its variants share. */
#pragma once

#include "report/grid.h"
#include "report/report.h"

#define TEXT_ROWS 20

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_BLUE
};

void text_styled(const struct report *report, enum style style, const char *text);
void text_print_row(const struct report *report, const struct grid *grid, guint row,
                    enum style style);

/* A column and a cell for each of the report's keys that is shown in the table. */
void text_add_key_columns(struct grid *grid, const struct report *report);
void text_add_key_cells(struct grid *grid, const struct report *report, const uint32_t *values);

/* A row's stack, if the report has them. */
void text_print_stack(const struct report *report, const uint32_t *values);

struct grid *text_grid(const struct report *report, const struct view_profile *profile,
                       const struct result_row *rows, guint length);

/* The table of a profile's largest rows. */
void text_print_rows(const struct report *report, const struct view_profile *profile);
