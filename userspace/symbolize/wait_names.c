#include "symbolize/wait_names.h"
#include "summary/lock_types.h"
#include "symbolize/callers.h"

#include <inttypes.h>

static const char *const state_names[] = {[STATE_NONE] = "",
                                          [STATE_SLEEP] = "sleep",
                                          [STATE_DISK] = "disk",
                                          [STATE_RUNQUEUE] = "runqueue"};

static char *lock_name(const struct snapshot *snapshot, const struct index *kernel,
                       const struct labels *labels)
{
    const struct symbol *symbol = kernel && (labels->lock_flags & LOCK_STATIC)
                                      ? index_lookup(kernel, SECTION_SYMBOLS, labels->lock)
                                      : NULL;
    g_autofree char *cache =
        labels->lock_flags & LOCK_IN_SLAB ? snapshot_path(snapshot, labels->lock) : NULL;

    if (lock_role_name(labels->lock_flags))
        return g_strdup(lock_role_name(labels->lock_flags));
    if (symbol && symbol->address == labels->lock)
        return g_strdup(index_name(kernel, symbol->name));
    if (symbol)
        return g_strdup_printf("%s+0x%" PRIx64, index_name(kernel, symbol->name),
                               (uint64_t)labels->lock - symbol->address);
    return cache ? g_strconcat("&", cache + strlen("/"), NULL) : g_strdup("");
}

struct wait wait_names_of(struct dictionary *dictionary, const struct snapshot *snapshot,
                          const struct index *kernel, const struct labels *labels, uint32_t stack)
{
    const enum wait_kind kind = snapshot->profiles[labels->profile].waits;
    struct wait wait = {.instance = labels->instance};

    if (kind == WAIT_LOCK) {
        g_autofree char *name = lock_name(snapshot, kernel, labels);
        g_autofree char *owner = g_strndup(labels->owner, COMM_BYTES);

        wait.lock_type = dictionary_add_string(dictionary, lock_type_name(labels->lock_flags));
        wait.lock = dictionary_add_string(dictionary, name);
        wait.owner = dictionary_add_string(dictionary, owner);
        wait.caller = callers_in_kernel(dictionary, kernel, stack);
    } else {
        wait.lock_type = dictionary_add_string(dictionary, kind == WAIT_FUTEX ? "futex" : "");
        wait.state = dictionary_add_string(dictionary,
                                           state_names[labels->state % G_N_ELEMENTS(state_names)]);
        wait.caller = callers_in_user(dictionary, kernel, stack);
    }
    return wait;
}
