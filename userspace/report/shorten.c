#include "report/shorten.h"

#include <glib.h>
#include <stdbool.h>

/* Just past the bracket that closes the one at `at`, or NULL. */
static const char *bracket_end(const char *at)
{
    const char open = *at, close = open == '<' ? '>' : ')';
    int depth = 0;

    for (; *at; at++) {
        depth += (*at == open) - (*at == close && !(close == '>' && at[-1] == '-'));
        if (!depth)
            return at + 1;
    }
    return NULL;
}

/* Not so in Rust's <T as Trait>::f, Go's main.(*T).f, (anonymous namespace) or operator<<. */
static bool arguments_follow(const GString *before)
{
    const char last = before->len ? before->str[before->len - 1] : ' ';

    return (g_ascii_isalnum(last) || strchr("_>)]", last)) &&
           !g_str_has_suffix(before->str, "operator");
}

char *name_shorten(char *name)
{
    GString *out = g_string_new(NULL);

    for (const char *at = name; *at;) {
        const char *end =
            (*at == '<' || *at == '(') && arguments_follow(out) ? bracket_end(at) : NULL;

        if (end && end - at > 2) {
            g_string_append(out, *at == '<' ? "<…>" : "(…)");
            at = end;
        } else {
            g_string_append_c(out, *at++);
        }
    }
    g_free(name);
    return g_string_free(out, FALSE);
}
