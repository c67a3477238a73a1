#include "events/filter_compiler.h"
#include "base/error.h"
#include "events/terms.h"
#include "host/cgroup.h"

#define SPACES " \t\r\n"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define LONGEST_FILTER 16384

/* A longer one comes before its prefix. */
static const struct {
    const char *text;
    enum filter_op op;
} operators[] = {
    {"==", OP_EQUAL},  {"!=", OP_NOT_EQUAL}, {">=", OP_GREATER_OR_EQUAL}, {"<=", OP_LESS_OR_EQUAL},
    {">", OP_GREATER}, {"<", OP_LESS},       {"&", OP_SHARES_BITS},
};

struct compiler {
    struct event *event;
    bool (*kernel_has_sample_data)(void);
    struct settings *settings;
    const char *text, *at;
    GString *standard;
};

static const char *compiler_peek(struct compiler *compiler)
{
    return compiler->at += strspn(compiler->at, SPACES);
}

static bool compiler_accept(struct compiler *compiler, const char *token)
{
    if (!g_str_has_prefix(compiler_peek(compiler), token))
        return false;
    compiler->at += strlen(token);
    return true;
}

static bool compiler_refuse(const struct compiler *compiler, const char *at, const char *why,
                            GError **error)
{
    return fail_at(error, compiler->text, at, "--filter: %s", why);
}

static bool compiler_emit(struct compiler *compiler, struct filter_entry entry, const char *at,
                          GError **error)
{
    struct filter *filter = &compiler->event->filter;

    if (filter->length == FILTER_ENTRIES)
        return compiler_refuse(
            compiler, at,
            "it needs more than " G_STRINGIFY(FILTER_ENTRIES) " entries from here on, one for "
                                                              "each test and two for each group of "
                                                              "||; use ranges, or fewer tests",
            error);
    filter->entries[filter->length++] = entry;
    return true;
}

static const struct term_spec *term_read(struct compiler *compiler, GError **error)
{
    const char *start = compiler_peek(compiler);
    g_autofree char *name = g_strndup(start, strspn(start, WORD));
    g_autoptr(GError) cause = NULL;
    const struct term_spec *term = *name ? term_find(name, &cause) : NULL;

    compiler->at += strlen(name);
    if (!*name)
        (void)fail_usage(&cause, "expected a term, such as pid, comm or cpu");
    else if (term && term_is_supplied(term, compiler->event, &cause) &&
             compiler->event->kind != EVENT_WAITS && (TERM_BIT(term->term) & SAMPLE_DATA_TERMS) &&
             !compiler->kernel_has_sample_data())
        (void)fail_usage(&cause, "this kernel cannot supply %s; it takes Linux 6.3 or later",
                         term->name);
    if (!cause)
        return term;
    compiler_refuse(compiler, start, cause->message, error);
    return NULL;
}

static bool operator_read(struct compiler *compiler, const struct term_spec *term,
                          struct filter_entry *entry, GError **error)
{
    const char *start = compiler_peek(compiler);

    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!compiler_accept(compiler, operators[i].text))
            continue;
        if (*compiler->at && strchr(term->values == VALUES_LOCK ? "=<>" : "=<>&", *compiler->at))
            break;
        entry->op = operators[i].op;
        g_string_append_printf(compiler->standard, "%s %s ", term->name, operators[i].text);
        return term->values < VALUES_COMM || entry->op <= OP_NOT_EQUAL ||
               compiler_refuse(compiler, start, "this term has no order; use == or !=", error);
    }
    return compiler_refuse(compiler, start, "expected one of == != > >= < <= &", error);
}

/* A value is quoted, or is one word. After a number, a space and a unit are part of it too. */
static char *value_read(struct compiler *compiler, const struct term_spec *term, GError **error)
{
    const char *start = compiler_peek(compiler);
    const bool quoted = *start == '"' || *start == '\'';
    const char *end = quoted ? strchr(start + 1, *start) : start + strcspn(start, SPACES ",|");

    if (!end || end == start) {
        compiler_refuse(compiler, start, end ? "expected a value" : "this quote is never closed",
                        error);
        return NULL;
    }
    const char *unit = end + strspn(end, SPACES);
    if (!quoted && (term->values == VALUES_SIZE || term->values == VALUES_TIME) &&
        g_ascii_isdigit(end[-1]) && g_ascii_isalpha(*unit) && strspn(unit, WORD) <= strlen("KiB") &&
        g_ascii_strncasecmp(unit, "and", 3) && g_ascii_strncasecmp(unit, "or", 2))
        end = unit + strspn(unit, WORD);
    compiler->at = end + quoted;
    g_string_append_len(compiler->standard, start, compiler->at - start);
    return g_strndup(start + quoted, end - start - quoted);
}

static bool test_read(struct compiler *compiler, struct filter_entry *entry, GError **error)
{
    const struct term_spec *term = term_read(compiler, error);
    g_autoptr(GError) cause = NULL;

    if (!term || !operator_read(compiler, term, entry, error))
        return false;
    const char *start = compiler_peek(compiler);
    g_autofree char *value = value_read(compiler, term, error);
    if (!value)
        return false;
    if (term->values == VALUES_CGROUP && !compiler->event->awaits_cgroups &&
        !cgroup_exists(value, &cause))
        return compiler_refuse(compiler, start, cause->message, error);
    if (!term_compile(term, value, entry, compiler->settings, &cause))
        return compiler_refuse(compiler, start, cause->message, error);
    compiler->event->filter.terms |= TERM_BIT(entry->term);
    compiler->event->attr.sample_type |= term->sample_type;
    return true;
}

static bool clause_read(struct compiler *compiler, GError **error)
{
    for (bool grouped = false;; grouped = true) {
        const char *start = compiler_peek(compiler);
        struct filter_entry entry = {0};

        if (!test_read(compiler, &entry, error))
            return false;
        const bool more = compiler_accept(compiler, "||");
        if (more && !grouped &&
            !compiler_emit(compiler, (struct filter_entry){.op = OP_GROUP_BEGIN}, start, error))
            return false;
        if (!compiler_emit(compiler, entry, start, error))
            return false;
        if (!more)
            return !grouped ||
                   compiler_emit(compiler, (struct filter_entry){.op = OP_GROUP_END}, start, error);
        g_string_append(compiler->standard, " || ");
    }
}

/* The kernel gives a weight either whole or in parts. With parts, the first is the weight proper.
 */
static void weights_reconcile(struct event *event)
{
    if (!(event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT))
        return;
    event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_WEIGHT;
    for (struct filter_entry *entry = event->filter.entries;
         entry < event->filter.entries + event->filter.length; entry++)
        if (entry->term == TERM_WEIGHT && entry->part == UINT64_MAX)
            entry->part = UINT32_MAX;
}

bool filter_compile(struct event *event, bool (*kernel_has_sample_data)(void),
                    struct settings *settings, GError **error)
{
    g_autoptr(GString) standard = g_string_new(NULL);
    struct compiler compiler = {
        event, kernel_has_sample_data, settings, event->filter_text, event->filter_text, standard};

    if (strlen(event->filter_text) > LONGEST_FILTER)
        return fail_usage(error, "--filter: it is longer than %d bytes; use fewer tests",
                          LONGEST_FILTER);
    event->filter = (struct filter){0};
    for (bool more = true; more;) {
        if (!clause_read(&compiler, error))
            return false;
        more = compiler_accept(&compiler, ",");
        g_string_append(standard, more ? ", " : "");
    }
    if (*compiler_peek(&compiler))
        return compiler_refuse(&compiler, compiler.at,
                               "expected the end, a comma for \"and\", or || for \"or\"", error);
    weights_reconcile(event);
    g_free(event->filter_text);
    event->filter_text = g_strdup(standard->str);
    return true;
}
