#include "report/grid.h"
#include "base/printable.h"

#define GAP "  "
#define ELLIPSIS "…"

struct column {
    int width;
    bool right_aligned;
};

struct grid {
    GArray *columns;
    GPtrArray *cells;
};

struct grid *grid_new(void)
{
    struct grid *grid = g_new(struct grid, 1);

    grid->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    grid->cells = g_ptr_array_new_with_free_func(g_free);
    return grid;
}

void grid_free(struct grid *grid)
{
    g_array_unref(grid->columns);
    g_ptr_array_unref(grid->cells);
    g_free(grid);
}

void grid_add_column(struct grid *grid, const char *title, bool right_aligned)
{
    const struct column column = {0, right_aligned};

    g_array_append_val(grid->columns, column);
    grid_add_cell(grid, g_strdup(title));
}

void grid_add_cell(struct grid *grid, char *text)
{
    struct column *column =
        &g_array_index(grid->columns, struct column, grid->cells->len % grid->columns->len);
    const int width = printable_width(text);

    column->width = MAX(column->width, width);
    g_ptr_array_add(grid->cells, text);
}

char *grid_fit(const char *line, int width)
{
    const char *end = line;

    if (!width || printable_width(line) <= width)
        return g_strdup(line);
    for (int used = 0; *end; end = g_utf8_next_char(end)) {
        used += g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
        if (used >= width)
            break;
    }
    return g_strdup_printf("%.*s" ELLIPSIS, (int)(end - line), line);
}

char *grid_line(const struct grid *grid, guint row)
{
    GString *line = g_string_new(NULL);

    for (guint i = 0; i < grid->columns->len; i++) {
        const struct column *column = &g_array_index(grid->columns, struct column, i);
        const char *text = grid->cells->pdata[row * grid->columns->len + i];
        const int padding = column->width - printable_width(text);

        g_string_append_printf(line, GAP "%*s%s%*s", column->right_aligned ? padding : 0, "", text,
                               column->right_aligned ? 0 : padding, "");
    }
    return g_strchomp(g_string_free(line, FALSE));
}
