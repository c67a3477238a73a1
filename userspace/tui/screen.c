#include "tui/screen.h"

#include "base/error.h"
#include "report/grid.h"
#include "tui/panel.h"

#include <curses.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#undef lines /* term.h takes the name */

#define ESCAPE 27
#define ESCAPE_MILLISECONDS 25
#define LONGEST_SEARCH 200

struct list {
    struct panel *panel;
    int cursor, first; /* the line that is marked, and the one at the top */
};

struct screen {
    SCREEN *terminal;
    struct view *view, *latest; /* the second waits while the first is held */
    struct choice choice;
    struct list rows, callers;
    GString *search;
    bool paused, typing;
};

struct screen *screen_new(GError **error)
{
    int problem;

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        (void)fail(error, "top needs a terminal; in a script, use aggprof record -d 10s");
        return NULL;
    }
    if (setupterm(NULL, STDOUT_FILENO, &problem) != OK || !cursor_address) {
        (void)fail(error,
                   "cannot draw on this terminal: its type is unknown or too plain; set TERM, "
                   "for example to xterm");
        return NULL;
    }
    struct screen *screen = g_new0(struct screen, 1);

    screen->search = g_string_new(NULL);
    return screen;
}

void screen_free(struct screen *screen)
{
    if (screen->terminal) {
        endwin();
        delscreen(screen->terminal);
    }
    g_clear_pointer(&screen->rows.panel, panel_free);
    g_clear_pointer(&screen->callers.panel, panel_free);
    g_clear_pointer(&screen->view, view_free);
    g_clear_pointer(&screen->latest, view_free);
    g_string_free(screen->search, TRUE);
    g_free(screen);
}

static void line_draw(int y, const char *text, attr_t style)
{
    g_autofree char *fitted = grid_fit(text, COLS);

    mvaddstr(y, 0, fitted);
    mvchgat(y, 0, -1, style, 0, NULL);
}

static int list_height(const struct list *list)
{
    return MAX(LINES - 1 - (list->panel ? (int)list->panel->head->len : 0), 1);
}

static void list_draw(struct list *list)
{
    const struct panel *panel = list->panel;
    const int height = list_height(list), top = (int)panel->head->len;

    list->cursor = MAX(MIN(list->cursor, (int)panel->lines->len - 1), 0);
    list->first = CLAMP(list->first, MAX(list->cursor - height + 1, 0), list->cursor);
    for (int i = 0; i < top; i++)
        line_draw(i, panel->head->pdata[i], i == top - 1 ? A_BOLD : A_NORMAL);
    for (int i = list->first; i < MIN(list->first + height, (int)panel->lines->len); i++)
        line_draw(top + i - list->first, panel->lines->pdata[i],
                  i == list->cursor ? A_REVERSE : A_NORMAL);
}

static struct list *screen_list(struct screen *screen)
{
    return screen->callers.panel ? &screen->callers : &screen->rows;
}

static char *footer_text(const struct screen *screen)
{
    g_autofree char *search = g_utf8_make_valid(screen->search->str, -1);

    if (screen->typing)
        return g_strdup_printf("search: %s_", search);
    if (screen->callers.panel)
        return g_strdup("Esc back  q quit");
    return g_strdup_printf(
        "%s%s%s%sq quit  p profile  g group  s sort  / search  Space pause  Enter callers",
        screen->paused ? "PAUSED  " : "", *search ? "/" : "", search, *search ? "  " : "");
}

static void screen_draw(struct screen *screen)
{
    g_autofree char *footer = footer_text(screen);

    erase();
    if (screen_list(screen)->panel)
        list_draw(screen_list(screen));
    else
        line_draw(0, "waiting for the first samples", A_NORMAL);
    move(LINES - 1, 0);
    clrtoeol();
    line_draw(LINES - 1, footer, A_REVERSE);
    refresh();
}

/* Callers hold the view too, as they are of one row in it. */
static void screen_update(struct screen *screen)
{
    if (screen->latest && !screen->paused && !screen->callers.panel) {
        g_clear_pointer(&screen->view, view_free);
        screen->view = g_steal_pointer(&screen->latest);
    }
    screen->choice.search = screen->search->str;
    g_clear_pointer(&screen->rows.panel, panel_free);
    if (screen->view && screen->view->windows)
        screen->rows.panel = panel_of_rows(screen->view, &screen->choice);
    screen_draw(screen);
}

void screen_show(struct screen *screen, struct view *view)
{
    if (!screen->terminal) {
        setlocale(LC_CTYPE, "C.UTF-8"); /* which is what all names are in */
        screen->terminal = newterm(NULL, stdout, stdin);
        cbreak();
        noecho();
        keypad(stdscr, TRUE);
        nodelay(stdscr, TRUE);
        set_escdelay(ESCAPE_MILLISECONDS);
        curs_set(0);
    }
    g_clear_pointer(&screen->latest, view_free);
    screen->latest = view;
    screen_update(screen);
}

void screen_resize(struct screen *screen)
{
    struct winsize size;

    if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        resizeterm(size.ws_row, size.ws_col);
    clear();
    screen_draw(screen);
}

static void search_take_key(struct screen *screen, int key)
{
    GString *search = screen->search;
    const char *last = g_utf8_find_prev_char(search->str, search->str + search->len);

    if (key == KEY_BACKSPACE || key == '\b' || key == 0x7f)
        g_string_truncate(search, last ? last - search->str : 0);
    else if (key == ESCAPE)
        g_string_truncate(search, 0);
    else if (key >= ' ' && key <= UCHAR_MAX && search->len < LONGEST_SEARCH)
        g_string_append_c(search, (char)key);
    screen->typing = key != ESCAPE && key != '\n';
    screen->rows.cursor = 0;
}

static bool list_take_key(struct list *list, int key)
{
    const struct {
        int key, lines;
    } moves[] = {{KEY_UP, -1},
                 {KEY_DOWN, 1},
                 {KEY_PPAGE, -list_height(list)},
                 {KEY_NPAGE, list_height(list)},
                 {'k', -1},
                 {'j', 1},
                 {KEY_HOME, -SHRT_MAX},
                 {KEY_END, SHRT_MAX}};

    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        if (moves[i].key == key) {
            list->cursor += moves[i].lines;
            return true;
        }
    }
    return false;
}

static void rows_take_key(struct screen *screen, int key)
{
    const struct list *rows = &screen->rows;

    if (key == '\n' && rows->panel && rows->panel->rows && rows->panel->rows->len)
        screen->callers =
            (struct list){.panel = panel_of_callers(
                              screen->view, &screen->choice,
                              &g_array_index(rows->panel->rows, struct result_row, rows->cursor))};
    if (key == ESCAPE)
        g_string_truncate(screen->search, 0);
    if (key == 'p' || key == '\t' || key == 'g' || key == 's')
        screen->rows.cursor = 0;
    screen->choice.profile += key == 'p' || key == '\t';
    screen->choice.grouping += key == 'g';
    screen->choice.order += key == 's';
    screen->paused ^= key == ' ';
    screen->typing = key == '/';
}

bool screen_take_keys(struct screen *screen)
{
    for (int key; (key = getch()) != ERR; screen_update(screen)) {
        if (screen->typing)
            search_take_key(screen, key);
        else if (key == 'q')
            return false;
        else if (list_take_key(screen_list(screen), key))
            continue;
        else if (!screen->callers.panel)
            rows_take_key(screen, key);
        else if (key == ESCAPE || key == '\n' || key == KEY_LEFT)
            g_clear_pointer(&screen->callers.panel, panel_free);
    }
    return true;
}
