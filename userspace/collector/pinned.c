#include "collector/pinned.h"

#include "base/error.h"
#include "base/units.h"
#include "capture/capture.h"
#include "capture/description.h"
#include "host/privileges.h"

/* Every processor has this many. */
#define BREAKPOINTS 4
/* The kernel frees an unpinned capture in the background. */
#define RELEASE_TRIES 50
#define RELEASE_PAUSE (100 * MILLISECOND)

bool pinned_end(const struct pin *pin, const struct cache_options *cache, struct sink sink,
                GError **error)
{
    if (pin_state(pin) == PIN_OTHER_LAYOUT)
        error_say(
            "another version of aggprof started the capture in %s, so what it has counted since "
            "its last window cannot be read",
            pin_path(pin));
    if (pin_state(pin) == PIN_CURRENT) {
        /* A new capture may follow, which takes every privilege that there is now. */
        g_autoptr(loop_t) loop = loop_start(NULL, cache, pin, ALL_PRIVILEGES, error);

        if (!loop || !loop_cut(loop, sink, INT64_MAX, error))
            return false;
    }
    pin_clear(pin, false);
    return true;
}

/* A daemon cuts early when a table fills, so any tables that were made for as long will do. */
static bool window_fits(const struct description *running, struct pinned_target target)
{
    if (running->by_hand && !target.has_window)
        return true;
    if (target.request->unattended)
        return running->unattended && running->window == target.request->window;
    return running->window >= target.request->window;
}

bool pinned_fits(const struct pin *pin, struct pinned_target target, bool *fits, GError **error)
{
    *fits = false;
    if (pin_state(pin) != PIN_CURRENT)
        return true;
    g_autoptr(capture_t) capture = capture_adopt(pin, error);

    if (!capture)
        return false;
    const struct description *running = capture_description(capture);

    if (running->fingerprint == target.request->fingerprint) {
        *fits = window_fits(running, target);
    } else if (running->by_hand && !target.has_options) {
        *fits = true;
        if (target.has_window && target.request->window > running->window)
            error_say("aggprof start made the capture in %s for a shorter window, so it may lose "
                      "detail; stop it, and start it again with --window",
                      pin_path(pin));
    }
    return true;
}

static guint breakpoints_in(const GPtrArray *events)
{
    guint count = 0;

    for (guint i = 0; i < events->len; i++)
        count += ((const struct event *)events->pdata[i])->kind == EVENT_BREAKPOINT;
    return count;
}

/* Whether a try has failed only because the old capture has the breakpoints that it needs. */
static bool breakpoints_are_ours(const struct pin *pin, const struct request *request,
                                 const GError *cause)
{
    g_autoptr(capture_t) old = pin_state(pin) == PIN_CURRENT ? capture_adopt(pin, NULL) : NULL;
    const guint held = old ? breakpoints_in(capture_description(old)->events) : BREAKPOINTS;

    return cause->code == STATUS_BUSY && held &&
           breakpoints_in(request->events) <= MAX(held, BREAKPOINTS);
}

bool pinned_end_unless_fits(const struct pin *pin, struct pinned_target target,
                            const struct cache_options *cache, struct sink sink, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool fits;

    if (!pinned_fits(pin, target, &fits, error))
        return false;
    if (fits || pin_state(pin) == PIN_EMPTY)
        return true;
    if (!loop_try(target.request, &cause) && !breakpoints_are_ours(pin, target.request, cause)) {
        g_set_error(error, cause->domain, cause->code, "%s. The capture in %s counts on as it was",
                    cause->message, pin_path(pin));
        return false;
    }
    if (pin_state(pin) == PIN_CURRENT)
        error_say("the capture in %s has other options, so it is replaced", pin_path(pin));
    if (!pinned_end(pin, cache, sink, error))
        return false;
    for (int i = 0; cause && i < RELEASE_TRIES && !loop_try(target.request, NULL); i++)
        g_usleep(RELEASE_PAUSE / MICROSECOND);
    return true;
}
