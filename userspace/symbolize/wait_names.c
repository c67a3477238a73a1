#include "symbolize/wait_names.h"
#include "events/lock_names.h"
#include "symbolize/wait_callers.h"

#include <inttypes.h>

static const char *const state_names[] = {[STATE_NONE] = "",
                                          [STATE_SLEEP] = "sleep",
                                          [STATE_DISK] = "disk",
                                          [STATE_RUNQUEUE] = "runqueue"};

static char *lock_name(const struct snapshot *snapshot, const struct index *kernel,
                       const struct row_key *key)
{
    const struct symbol *symbol = kernel && (key->lock_flags & LOCK_STATIC)
                                      ? index_lookup(kernel, SECTION_SYMBOLS, key->lock)
                                      : NULL;
    g_autofree char *cache =
        key->lock_flags & LOCK_IN_SLAB ? snapshot_path(snapshot, key->lock) : NULL;

    if (lock_role_name(key->lock_flags))
        return g_strdup(lock_role_name(key->lock_flags));
    if (symbol && symbol->address == key->lock)
        return g_strdup(index_name(kernel, symbol->name));
    if (symbol)
        return g_strdup_printf("%s+0x%" PRIx64, index_name(kernel, symbol->name),
                               (uint64_t)key->lock - symbol->address);
    return cache ? g_strconcat("&", cache + strlen("/"), NULL) : g_strdup("");
}

uint32_t wait_names_add(struct dictionary *dictionary, const struct snapshot *snapshot,
                        const struct index *kernel, const struct row_key *key, uint32_t stack)
{
    const struct event *event = snapshot->events->pdata[key->profile];
    struct wait wait = {.instance = key->instance};

    if (event->waits == WAIT_LOCK) {
        g_autofree char *name = lock_name(snapshot, kernel, key);
        g_autofree char *owner = g_strndup(key->owner, COMM_BYTES);

        wait.lock_type = dictionary_add_string(dictionary, lock_type_name(key->lock_flags));
        wait.lock = dictionary_add_string(dictionary, name);
        wait.owner = dictionary_add_string(dictionary, owner);
        wait.caller = wait_callers_in_kernel(dictionary, kernel, stack);
    } else {
        wait.lock_type =
            dictionary_add_string(dictionary, event->waits == WAIT_FUTEX ? "futex" : "");
        wait.state =
            dictionary_add_string(dictionary, state_names[key->state % G_N_ELEMENTS(state_names)]);
        wait.caller = wait_callers_in_user(dictionary, kernel, stack);
    }
    return dictionary_add(dictionary, WAITS, &wait);
}
