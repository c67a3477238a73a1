#include "events/lock_names.h"
#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"
#include "host/host.h"

#include <stdio.h>

static const struct {
    const char *name;
    uint32_t type;
} types[] = {
    {"semaphore", 0},
    {"spinlock", LOCK_SPIN},
    {"rwlock:R", LOCK_SPIN | LOCK_READ},
    {"rwlock:W", LOCK_SPIN | LOCK_WRITE},
    {"rwsem:R", LOCK_READ},
    {"rwsem:W", LOCK_WRITE},
    {"rt-mutex", LOCK_RT},
    {"rwlock-rt:R", LOCK_RT | LOCK_READ},
    {"rwlock-rt:W", LOCK_RT | LOCK_WRITE},
    {"pcpu-sem:R", LOCK_PERCPU | LOCK_READ},
    {"pcpu-sem:W", LOCK_PERCPU | LOCK_WRITE},
    {"mutex", LOCK_MUTEX},
    {"mutex", LOCK_MUTEX | LOCK_SPIN},
};

static const struct {
    const char *name;
    uint32_t flag;
} roles[] = {{"mmap_lock", LOCK_MMAP},
             {"siglock", LOCK_SIGLOCK},
             {"rq_lock", LOCK_RUN_QUEUE},
             {"zone_lock", LOCK_ZONE}};

const char *lock_type_name(uint32_t flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].type == (flags & LOCK_TYPE_MASK))
            return types[i].name;
    return "unknown";
}

const char *lock_role_name(uint32_t flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (flags & roles[i].flag)
            return roles[i].name;
    return NULL;
}

bool lock_type_members(const char *name, uint64_t *members, GError **error)
{
    const size_t length = strlen(name);

    *members = 0;
    for (uint32_t type = 0; type <= LOCK_TYPE_MASK; type++) {
        const char *own = lock_type_name(type);

        if (!g_ascii_strncasecmp(own, name, length) && (!own[length] || own[length] == ':'))
            *members |= lock_type_bit(type);
    }
    if (!*members)
        spelling_find(name, "lock type", types, sizeof(*types), G_N_ELEMENTS(types) - 1, error);
    return *members;
}

/* How many of the kernel's variables have this name, and the address of one. */
static int variable_find(const char *name, uint64_t *address)
{
    FILE *kallsyms = fopen("/proc/kallsyms", "re");
    char line[1024];
    int found = 0;

    while (kallsyms && fgets(line, sizeof(line), kallsyms)) {
        char *rest;
        const uint64_t at = g_ascii_strtoull(line, &rest, 16);

        if (at && strlen(rest) > 3 && strchr("dDbB", rest[1]) &&
            strcspn(rest + 3, "\t\n") == strlen(name) && g_str_has_prefix(rest + 3, name)) {
            *address = at;
            found++;
        }
    }
    if (kallsyms)
        fclose(kallsyms);
    return found;
}

bool locks_have_symbols(GError **error)
{
    uint64_t address;

    return variable_find("tasklist_lock", &address) ||
           fail(error, "static locks will have no names: kallsyms shows no variables; boot a "
                       "kernel built with CONFIG_KALLSYMS_ALL=y");
}

bool locks_have_slab_names(GError **error)
{
    return host_has_field("bpf_iter__kmem_cache", NULL) ||
           fail(error, "locks inside slab objects will have no names such as &dentry: that takes "
                       "Linux 6.13; boot a later kernel");
}

static bool static_lock_fact(const char *name, uint64_t *fact, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, "+", 2);
    uint64_t offset = 0;
    const int found =
        parts[1] && !integer_parse(parts[1], &offset) ? 0 : variable_find(parts[0], fact);

    *fact += offset;
    if (found == 1)
        return true;
    if (found)
        return fail_usage(error, "the kernel has %d variables named %s; filter on addr instead",
                          found, parts[0]);
    return locks_have_symbols(error) &&
           fail_usage(error,
                      "unknown lock '%s'; give mmap_lock, siglock, rq_lock, zone_lock, &CACHE or a "
                      "static lock's symbol",
                      name);
}

bool lock_fact(const char *name, uint64_t *fact, GError **error)
{
    *fact = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (!g_ascii_strcasecmp(roles[i].name, name)) {
            *fact = roles[i].flag;
            return true;
        }
    }
    if (*name != '&')
        return !*name || static_lock_fact(name, fact, error);
    *fact = slab_name_id(name_hash(HASH_SEED, name + 1));
    return locks_have_slab_names(error);
}
