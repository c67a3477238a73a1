/* Lines up columns of printable text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct grid grid_t;

struct grid *grid_new(void);
void grid_free(struct grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grid_t, grid_free)

/* Columns come first, then the cells of each row in turn. The grid takes over a cell's text. */
void grid_add_column(struct grid *grid, const char *title, bool right_aligned);
void grid_add_cell(struct grid *grid, char *text);

/* Row 0 is the titles. The caller frees it. */
char *grid_line(const struct grid *grid, guint row);

/* A copy of a line that is at most `width` wide, unless that is 0. */
char *grid_fit(const char *line, int width);
