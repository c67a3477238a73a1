/* Turns the value in a filter's test into the number that the programs compare. */
#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"
#include "events/lock_names.h"
#include "events/terms.h"
#include "hash.h"
#include "host/cgroup.h"
#include "summary/context.h"

#include <grp.h>
#include <pwd.h>

static bool name_read(const struct term_spec *term, const char *text, uint64_t *value,
                      GError **error)
{
    size_t count = 0;

    while (term->names[count].name)
        count++;
    const int found =
        spelling_find(text, term->name, term->names, sizeof(*term->names), count, error);
    *value = found < 0 ? 0 : term->names[found].value;
    return found >= 0;
}

static bool account_read(const struct term_spec *term, const char *text, uint64_t *value,
                         GError **error)
{
    const struct passwd *user = term->values == VALUES_USER ? getpwnam(text) : NULL;
    const struct group *group = term->values == VALUES_GROUP ? getgrnam(text) : NULL;

    *value = user ? user->pw_uid : group ? group->gr_gid : 0;
    return user || group ||
           fail_usage(error, "there is no %s named '%s'; check the name, or give its number",
                      term->values == VALUES_USER ? "user" : "group", text);
}

static bool quantity_read(const struct term_spec *term, const char *text, uint64_t *value,
                          GError **error)
{
    int64_t amount;

    if (integer_parse(text, value))
        return true;
    if (g_regex_match_simple("^(0x[[:xdigit:]]+|[0-9]+)$", text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fail_usage(error, "%s does not fit in 64 bits; give a smaller number", text);
    if (term->names && !g_ascii_isdigit(*text))
        return name_read(term, text, value, error);
    if (term->values == VALUES_USER || term->values == VALUES_GROUP)
        return account_read(term, text, value, error);
    /* A bare fraction has no unit to make it whole, and 5m could be minutes or millions. */
    if (term->values == VALUES_NUMBER || !*text || !g_ascii_isalpha(text[strlen(text) - 1]) ||
        (term->values == VALUES_TIME && g_ascii_tolower(text[strlen(text) - 1]) != 's'))
        return fail_usage(error, "'%s' is not a value of %s; write it like 12 or 0xc0%s", text,
                          term->name,
                          term->values == VALUES_SIZE   ? ", or 2M"
                          : term->values == VALUES_TIME ? ", or 10us"
                                                        : "");
    if (!(term->values == VALUES_SIZE ? size_parse : duration_parse)(text, &amount, error))
        return false;
    *value = amount;
    return true;
}

/* Spreads a value over the part's bits, lowest first, which keeps the order of values. */
static bool value_place(const struct term_spec *term, uint64_t value, struct filter_entry *entry,
                        GError **error)
{
    entry->value = 0;
    for (uint64_t bits = term->part; bits; bits &= bits - 1, value >>= 1)
        entry->value |= value & 1 ? bits & -bits : 0;
    return !value ||
           fail_usage(error, "that is too large for %s, which has %d bits; give a smaller number",
                      term->name, __builtin_popcountll(term->part));
}

/* For terms whose fact is a set of bits: == holds if one of `members` is set, != if none is. */
static bool membership_set(struct filter_entry *entry, uint64_t members)
{
    entry->op = entry->op == OP_EQUAL ? OP_NOT_EQUAL : OP_EQUAL;
    entry->part = members;
    entry->value = 0;
    return true;
}

static uint64_t comm_hash(const char *text, struct hash_key key)
{
    char comm[COMM_BYTES];

    g_strlcpy(comm, text, sizeof(comm)); /* as much as the kernel keeps */
    return hash_name(key, key.seed, comm);
}

/* On a kernel that can tell a guest's kernel from its programs, `guest` still means all of it. */
static uint64_t context_members(enum context context)
{
    const uint64_t refined =
        CONTEXT_BIT(PERF_CONTEXT_GUEST_KERNEL) | CONTEXT_BIT(PERF_CONTEXT_GUEST_USER);

    return CONTEXT_BIT(context_marker(context)) | (context == CONTEXT_GUEST ? refined : 0);
}

bool term_compile(const struct term_spec *term, const char *value, struct filter_entry *entry,
                  struct settings *settings, GError **error)
{
    uint64_t number;
    int found;

    entry->term = term->term;
    entry->part = term->part;
    switch (term->values) {
    case VALUES_COMM:
        entry->value = comm_hash(value, settings->key);
        return true;
    case VALUES_CGROUP:
        found = cgroup_add_path(settings, value, error);
        return found >= 0 && membership_set(entry, UINT64_C(1) << found);
    case VALUES_CONTEXT:
        found = context_find(value, error);
        return found >= 0 && membership_set(entry, context_members(found));
    case VALUES_LOCK_TYPE:
        return lock_type_members(value, &number, error) && membership_set(entry, number);
    case VALUES_LOCK:
        if (!lock_fact(value, settings->key, &number, error))
            return false;
        return value_place(term, number, entry, error);
    default:
        if (!quantity_read(term, value, &number, error))
            return false;
        return value_place(term, number, entry, error);
    }
}
