#include "collector/pinned.h"

#include "base/error.h"
#include "capture/description.h"
#include "host/privileges.h"

bool pinned_prepare(struct arguments *arguments, int64_t window, GError **error)
{
    struct request *request = &arguments->request;

    request->window = request->window ? request->window : window;
    request->share_young = !request->pids->len && !request->cgroups->len;
    return loop_prepare(arguments, UNATTENDED_FREQUENCY, error) && privileges_suffice(error);
}

bool pinned_end(struct arguments *arguments, const struct pin *pin, struct writer *writer,
                GError **error)
{
    if (pin_state(pin) == PIN_OTHER_LAYOUT)
        error_say(
            "another version of aggprof started the capture in %s, so what it has counted since "
            "its last window cannot be read",
            pin_path(pin));
    if (pin_state(pin) == PIN_CURRENT) {
        /* A new capture may follow, which takes every privilege that there is now. */
        g_autoptr(loop_t) loop = loop_start(arguments, pin, ALL_PRIVILEGES, error);

        if (!loop || !loop_cut(loop, writer_sink(writer), INT64_MAX, error))
            return false;
    }
    pin_clear(pin, false);
    return true;
}

bool pinned_make_way(struct arguments *arguments, const struct pin *pin, struct writer *writer,
                     GError **error)
{
    if (pin_state(pin) == PIN_CURRENT) {
        g_autoptr(capture_t) capture = capture_adopt(pin, error);
        const struct description *about = capture ? capture_description(capture) : NULL;

        if (!about)
            return false;
        if (about->fingerprint == arguments->request.fingerprint ||
            (about->by_hand && !arguments->shapes_capture))
            return true;
        error_say("the capture in %s has other options, so it is replaced", pin_path(pin));
    }
    return pinned_end(arguments, pin, writer, error);
}
