/* Speaks to a Pyroscope server. It is the only caller of libcurl. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct server_options {
    const char *url, *tenant, *credentials, *ca_file;
    int64_t timeout, retry_for;
};

typedef struct server server_t;

/* Makes no request yet. Fails with a usage error. */
struct server *server_open(const struct server_options *options, GError **error);
void server_close(struct server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(server_t, server_close)

enum verdict {
    VERDICT_ACCEPTED,
    VERDICT_REFUSED,  /* it will never take this profile, but may take others */
    VERDICT_DEFERRED, /* the same, or else it has a passing fault: it says both in one way */
    VERDICT_FAILED
};

/* Tries again, with growing pauses, while the failure may pass. Sets `error` unless it is accepted.
 */
enum verdict server_ingest(struct server *server, const char *series, int64_t start, int64_t end,
                           GBytes *profile, GError **error);
