/* Lines up columns of printable text. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct grid grid_t;

struct grid *grid_new(void);
void grid_free(struct grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grid_t, grid_free)

/* Columns come first, then the cells of each row in turn. The grid takes over a cell's text. */
void grid_add_column(struct grid *grid, const char *title, bool right_aligned);
void grid_add_cell(struct grid *grid, char *text);

/* Row 0 is the titles. If `width` is not 0, the line is shortened to fit in it. */
void grid_print_row(const struct grid *grid, guint row, int width, FILE *out);
